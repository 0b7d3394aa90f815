"""The decoder of speech/decoder.py, batched through torch."""

from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence

from fluentia.speech.checkpoint import read_config
from fluentia.speech.decoder import Decoding
from fluentia.speech.encoder import Encoding
from fluentia.speech.torch_device import TorchDevice
from fluentia.speech.torch_whisper import TorchWhisper
from fluentia.speech.vocabulary import Vocabulary


class TorchDecoder:
    def __init__(self, folder: Path, language: str, device: TorchDevice) -> None:
        config = read_config(folder)
        self.vocabulary, self._device = Vocabulary(folder, config, language), device
        self._whisper = TorchWhisper(device.load(folder / "decoder.safetensors"), config)
        self._batched = device.batcher(self._decode_batch, length=lambda request: request[0].steps)

    def decode(self, encoding: Encoding, budget: int) -> Decoding:
        return self._batched((encoding, budget))

    def _decode_batch(self, requests: list[tuple[Encoding, int]]) -> list[Decoding]:
        encodings, budgets = zip(*requests, strict=True)
        vocabulary, on = self.vocabulary, self._device.device
        windows = [encoding.window() for encoding in encodings]
        state = self._whisper.start_decoding(
            pad_sequence(windows, batch_first=True), self._device.first([len(window) for window in windows])
        )
        prefix, banned, fillers, budget = (
            torch.tensor(values, device=on)
            for values in (vocabulary.prefix, vocabulary.banned, vocabulary.fillers, budgets)
        )
        logits, attention = self._whisper.decode_step(prefix.expand(len(windows), -1), state)
        no_speech = logits[:, 0].float().softmax(dim=-1)[:, vocabulary.no_speech]
        caption = logits[:, -1].float().softmax(dim=-1)[:, vocabulary.wordless].sum(dim=-1)
        non_speech = (no_speech + (1 - no_speech) * caption).tolist()
        counts, going = torch.zeros_like(budget), torch.ones_like(budget, dtype=torch.bool)
        steps = []
        while True:
            allowed = logits[:, -1].float().masked_fill(banned, -torch.inf).log_softmax(dim=-1)
            best, chosen = allowed.max(dim=-1)
            steps.append((chosen, best, allowed[:, fillers.long()].exp().sum(dim=-1), attention.float()))
            going &= (chosen != vocabulary.end) & (counts < budget)
            counts += going
            if not going.any():
                break
            logits, attention = self._whisper.decode_step(chosen[:, None], state)
        tokens, log_probabilities, filler_probabilities, rows = (
            torch.stack(parts, dim=1).cpu().numpy() for parts in zip(*steps, strict=True)
        )
        return [
            Decoding(
                tokens[row].tolist(),
                log_probabilities[row],
                rows[row, :, :, : encoding.steps].swapaxes(0, 1),
                filler_probabilities[row],
                non_speech[row],
                finished=bool(tokens[row, count] == vocabulary.end),
            ).first(count)
            for row, (encoding, count) in enumerate(zip(encodings, counts.tolist(), strict=True))
        ]
