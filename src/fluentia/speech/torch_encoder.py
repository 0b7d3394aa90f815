"""The encoder of speech/encoder.py, batched through torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fluentia.audio import Floats, Samples
from fluentia.speech.checkpoint import read_config
from fluentia.speech.encoder import FRAMES_PER_STEP, TAIL_STRIDE, Encoding, window_mel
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

    def encode(self, samples: Samples, *, layers: Sequence[int] = (), full_window: bool = False) -> Encoding:
        return self._batched(_Request(*window_mel(samples, self.config, full_window), layers))

    def _encode_batch(self, requests: list[_Request]) -> list[Encoding]:
        lengths = [request.mel.shape[1] // FRAMES_PER_STEP for request in requests]
        mel = np.zeros((len(requests), len(requests[0].mel), max(lengths) * FRAMES_PER_STEP), np.float32)
        for row, request in zip(mel, requests, strict=True):
            row[:, : request.mel.shape[1]] = request.mel
        tail_encoded = self._tail["encoded"][0]
        in_tail = ~self._device.first([length // TAIL_STRIDE for length in lengths], of=len(tail_encoded))
        layers = self._whisper.encoder_layers(
            self._device.floats(mel), self._device.first(lengths), self._tail, in_tail
        )
        outputs = [output for output, _ in layers]
        wanted = sorted({layer for request in requests for layer in request.layers})
        on_host = {layer: outputs[layer - 1].cpu().numpy() for layer in wanted}
        encodings = []
        for row, (request, length) in enumerate(zip(requests, lengths, strict=True)):
            chosen = np.empty((request.steps, len(request.layers), self.config["d_model"]), np.float32)
            for index, layer in enumerate(request.layers):
                chosen[:, index] = on_host[layer][row, : request.steps]
            window = torch.cat([outputs[-1][row, :length], tail_encoded[length // TAIL_STRIDE :]])
            encodings.append(Encoding(chosen, window, request.steps))
        return encodings

    @torch.inference_mode()
    def _encode_silence(self) -> dict[str, Tensor]:
        positions, device = self.config["max_source_positions"], self._device
        mel = np.full((1, self.config["num_mel_bins"], positions * FRAMES_PER_STEP), SILENCE, np.float32)
        names = [f"tail_{part}{layer}" for layer in range(self.config["encoder_layers"]) for part in "kv"]
        no_tail = dict.fromkeys(names, device.floats(np.zeros((1, 0, self.config["d_model"]), np.float32)))
        layers = list(
            self._whisper.encoder_layers(
                device.floats(mel), device.first([positions]), no_tail, device.first([0])
            )
        )
        tail = dict(zip(names, (part for _, own in layers for part in own), strict=True))
        kept = slice((positions - 1) % TAIL_STRIDE, None, TAIL_STRIDE)
        return {name: values[:, kept].clone() for name, values in (tail | {"encoded": layers[-1][0]}).items()}
