"""A linear probe of a segment's acoustic summary: the log odds that it is not English."""

from functools import cache

from safetensors.numpy import load_file

from fluentia.audio import Floats
from fluentia.core.model_folder import CARD_FILE, FolderKind

DEFAULT_MODEL, WEIGHTS_FILE = "english-probe-1", "probe.safetensors"
FOLDER = FolderKind("a language probe", "pip install", "probe.json", (WEIGHTS_FILE,), optional=(CARD_FILE,))
ASR, LAYERS = "openai/whisper-base.en", (3, 4, 5, 6)  # the summaries that it knows
SUMMARIES = ("summary", "coarse_summary")


def foreign_odds(summary: Floats, kind: str) -> float:
    """`kind` names the extractor that made the summary."""
    weights = _weights()
    return float((summary * weights[f"{kind}.weight"]).sum() + weights[f"{kind}.bias"][0])


@cache
def _weights() -> dict[str, Floats]:
    folder = FOLDER.find(None, default=DEFAULT_MODEL)
    with FOLDER.reading(folder):
        return load_file(folder / WEIGHTS_FILE)
