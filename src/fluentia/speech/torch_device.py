"""Where the torch back end runs, in what precision, and in how large batches."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from fluentia.audio import Floats
from fluentia.batching import Batcher, Item, Result
from fluentia.devices import pick_device
from fluentia.errors import ModelError

_BATCH_SIZES = {"cuda": 64, "cpu": 8}


class TorchDevice:
    def __init__(self, name: str) -> None:
        self.device = pick_device(name)
        self.batch_size = _BATCH_SIZES[self.device.type]
        self._dtype = torch.float16 if self.device.type == "cuda" else torch.float32

    def load(self, file: Path) -> dict[str, Tensor]:
        try:
            return {name: values.to(self.device, self._dtype) for name, values in load_file(file).items()}
        except SafetensorError as error:
            raise ModelError(f"cannot load {file}: {error}. Delete {file.parent}, and try again") from error
        except torch.OutOfMemoryError as error:
            raise self._no_room("the recogniser") from error

    def floats(self, values: Floats) -> Tensor:
        return torch.from_numpy(values).to(self.device).to(self._dtype)

    def first(self, counts: Sequence[int], *, of: int | None = None) -> Tensor:
        """A row for each count, which is true that far."""
        places = torch.arange(max(counts) if of is None else of, device=self.device)
        return places < torch.tensor(counts, device=self.device)[:, None]

    def batcher(
        self, run: Callable[[list[Item]], Sequence[Result]], *, length: Callable[[Item], int]
    ) -> Callable[[Item], Result]:
        batched = Batcher(
            torch.inference_mode()(run), size=self.batch_size, too_big=torch.OutOfMemoryError, length=length
        )

        def call(item: Item) -> Result:
            try:
                return batched(item)
            except torch.OutOfMemoryError as error:
                raise self._no_room("one stretch of speech") from error

        return call

    def _no_room(self, what: str) -> ModelError:
        return ModelError(f"the GPU has too little free memory for {what}. Free some, or use the device cpu")
