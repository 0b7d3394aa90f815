"""Public modules that have moved. A program written for an earlier release still finds them."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# From the old name to the new. A package takes its modules along.
MOVED = {
    "fluentia.files": "fluentia.core.files",
    "fluentia.self_training": "fluentia.core.self_training",
    "fluentia.text.intents": "fluentia.text_models.intents",
    "fluentia.text.punctuation": "fluentia.text_models.punctuation",
    "fluentia.training.corpus": "fluentia.data.corpus",
    "fluentia.training.evaluation": "fluentia.evaluation.run",
    "fluentia.training.matching": "fluentia.data.matching",
    "fluentia.training.metrics": "fluentia.evaluation.agreement",
    "fluentia.training.recording": "fluentia.data.recording",
}


class _Forwarder:
    """An old name gives the very module, so there is one of each class whichever name imported it."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if _new_name(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_new_name(module.__name__))


def install() -> None:
    sys.meta_path.insert(0, _Forwarder())


def _new_name(name: str) -> str:
    old = next((old for old in MOVED if f"{name}.".startswith(f"{old}.")), None)
    return MOVED[old] + name.removeprefix(old) if old else ""
