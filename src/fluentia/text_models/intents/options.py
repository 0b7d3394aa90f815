"""The settings of fine-tuning and of pre-training."""

from dataclasses import dataclass

from fluentia.core.devices import check_device_name
from fluentia.errors import UsageError

SHIPPED_ENCODER = "phoneme-en-1"
MASKINGS = ("oneMod", "twoMod")
OBJECTIVES = ("words", "joint", "joint+meaning")


@dataclass(frozen=True)
class IntentOptions:
    encoder: str = SHIPPED_ENCODER  # or a folder made by pre-training, or a plain hub encoder
    steps: int | None = None  # by default, this and the batch size follow the number of examples
    batch_size: int | None = None
    learning_rate: float = 2e-4
    phoneme_weight: float = 0.25  # of a word's phonemes, where its own embedding has 1
    mishearing: float = 0.3  # the mean chance of a simulated recognition error at a word
    refuse: bool = True  # learn to answer none
    device: str = "auto"
    seed: int = 0
    pattern_weight: float = 0.6  # the say that runs of words and phonemes have in the intent, from 0 to 1

    def __post_init__(self) -> None:
        _check(self, phoneme_weight=(0, 4), pattern_weight=(0, 1), mishearing=(0, 0.5))


@dataclass(frozen=True)
class PretrainingOptions:
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    objective: str = "joint+meaning"
    masking: str = "oneMod"
    mask_rate: float | None = None  # by default, all of one side for oneMod, and otherwise 0.15
    steps: int = 1000
    batch_size: int = 24
    learning_rate: float = 3e-4
    device: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        _check(self, mask_rate=(0.01, 1))
        for value, choices in ((self.objective, OBJECTIVES), (self.masking, MASKINGS)):
            if value not in choices:
                raise UsageError(f"expected one of {', '.join(choices)}, received {value!r}")


def _check(options: IntentOptions | PretrainingOptions, **ranges: tuple[float, float]) -> None:
    check_device_name(options.device)
    shared = {
        "steps": (1, 10**7),
        "batch_size": (4, 4096),
        "learning_rate": (1e-7, 0.01),
        "seed": (0, 2**32 - 1),
    }
    for name, (least, most) in (shared | ranges).items():
        value = getattr(options, name)
        if value is not None and not least <= value <= most:
            raise UsageError(
                f"expected {name.replace('_', ' ')} from {least:,} to {most:,}, received {value}"
            )
