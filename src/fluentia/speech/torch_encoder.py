"""The encoder of speech/encoder.py, batched through torch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fluentia.audio import Floats, Samples
from fluentia.speech.checkpoint import lower_depth, read_config
from fluentia.speech.encoder import COARSE_TAIL, FRAMES_PER_STEP, TAIL_STRIDE, Encoding, coarsen, window_mel
from fluentia.speech.mel import SILENCE
from fluentia.speech.torch_device import TorchDevice
from fluentia.speech.torch_whisper import TorchWhisper


class _Request(NamedTuple):
    mel: Floats
    steps: int
    layers: Sequence[int]


class TorchEncoder:
    def __init__(self, folder: Path, device: TorchDevice) -> None:
        self.config, self._device = read_config(folder), device
        self._whisper = TorchWhisper(device.load(folder / "encoder.safetensors"), self.config)
        self._tail = self._encode_silence()
        self._batched = device.batcher(self._encode_batch, length=lambda request: request.mel.shape[1])
        self._depth = lower_depth(self.config["encoder_layers"])
        kept = list(range(self._tail["encoded"].shape[1]))[COARSE_TAIL]
        self._coarse_tail = {name: values[:, kept] for name, values in self._tail.items()}
        self._batched_coarsely = device.batcher(self._encode_coarse_batch, length=len)

    def encode(self, samples: Samples, *, layers: Sequence[int] = (), full_window: bool = False) -> Encoding:
        return self._batched(_Request(*window_mel(samples, self.config, full_window), layers))

    def encode_coarsely(self, lower: Floats, layers: Sequence[int]) -> Floats:
        return self._batched_coarsely(coarsen(lower))[:, [layer - self._depth for layer in layers]]

    def _encode_batch(self, requests: list[_Request]) -> list[Encoding]:
        lengths = [request.mel.shape[1] // FRAMES_PER_STEP for request in requests]
        mel = np.zeros((len(requests), len(requests[0].mel), max(lengths) * FRAMES_PER_STEP), np.float32)
        for row, request in zip(mel, requests, strict=True):
            row[:, : request.mel.shape[1]] = request.mel
        tail_encoded = self._tail["encoded"][0]
        in_tail = ~self._device.first([length // TAIL_STRIDE for length in lengths], of=len(tail_encoded))
        own = self._device.first(lengths)
        embedded = self._whisper.embed(self._device.floats(mel), own)
        layers = self._whisper.encoder_layers(embedded, own, self._tail, in_tail)
        outputs = [output for output, _ in layers]
        wanted = sorted({layer for request in requests for layer in request.layers})
        on_host = {layer: outputs[layer - 1].cpu().numpy() for layer in wanted}
        encodings = []
        for row, (request, length) in enumerate(zip(requests, lengths, strict=True)):
            chosen = np.empty((request.steps, len(request.layers), self.config["d_model"]), np.float32)
            for index, layer in enumerate(request.layers):
                chosen[:, index] = on_host[layer][row, : request.steps]
            parts = [outputs[-1][row, :length], tail_encoded[length // TAIL_STRIDE :]]
            encodings.append(Encoding(chosen, partial(torch.cat, parts), request.steps))
        return encodings

    def _encode_coarse_batch(self, rows: list[Floats]) -> list[Floats]:
        """Each is (steps, layers, width), from the lower part's last layer up."""
        device, lengths = self._device, [len(row) for row in rows]
        x = device.floats(np.stack([np.pad(row, [(0, max(lengths) - len(row)), (0, 0)]) for row in rows]))
        in_tail = device.first([self._coarse_tail["encoded"].shape[1]] * len(rows))
        layers = self._whisper.encoder_layers(
            x, device.first(lengths), self._coarse_tail, in_tail, after=self._depth
        )
        outputs = torch.stack([x, *(output for output, _ in layers)], dim=2).float().cpu().numpy()
        return [output[:length] for output, length in zip(outputs, lengths, strict=True)]

    @torch.inference_mode()
    def _encode_silence(self) -> dict[str, Tensor]:
        positions, device = self.config["max_source_positions"], self._device
        mel = np.full((1, self.config["num_mel_bins"], positions * FRAMES_PER_STEP), SILENCE, np.float32)
        names = [f"tail_{part}{layer}" for layer in range(self.config["encoder_layers"]) for part in "kv"]
        no_tail = dict.fromkeys(names, device.floats(np.zeros((1, 0, self.config["d_model"]), np.float32)))
        own = device.first([positions])
        embedded = self._whisper.embed(device.floats(mel), own)
        layers = list(self._whisper.encoder_layers(embedded, own, no_tail, device.first([0])))
        tail = dict(zip(names, (part for _, parts in layers for part in parts), strict=True))
        kept = slice((positions - 1) % TAIL_STRIDE, None, TAIL_STRIDE)
        return {name: values[:, kept].clone() for name, values in (tail | {"encoded": layers[-1][0]}).items()}
