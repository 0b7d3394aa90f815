"""The joint network for intent and slots, and its export."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fluentia.text.intents.descent import on_device
from fluentia.text.intents.encoder import PhonemeEncoder, sentence_vectors
from fluentia.text.intents.labels import Labels

_BATCH_SIZE = 64


class IntentNetwork(nn.Module):
    """Gives a sentence's cosine similarity with each intent's prototype, and each token's tag scores."""

    centre: Tensor

    def __init__(self, encoder: PhonemeEncoder, labels: Labels, phoneme_weight: float) -> None:
        super().__init__()
        self.encoder, self.labels, self.phoneme_weight = encoder, labels, phoneme_weight
        self.prototypes = nn.Parameter(torch.zeros(len(labels.intents), encoder.width))
        self.tagger = nn.Linear(encoder.width, labels.tag_count)
        # What all sentences share. With it left in, most encoders find any two sentences alike.
        self.register_buffer("centre", torch.zeros(encoder.width))

    def forward(
        self, tokens: Tensor, phonemes: Tensor, present: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        states = self.states(tokens, phonemes, present)
        direction = self.direction(sentence_vectors(states, present))
        return direction @ normalize(self.prototypes, dim=-1).T, self.tagger(states)

    def states(self, tokens: Tensor, phonemes: Tensor, present: Tensor | None) -> Tensor:
        states: Tensor = self.encoder(self.encoder.embed(tokens, phonemes, self.phoneme_weight), present)
        return states

    def direction(self, vectors: Tensor) -> Tensor:
        return normalize(vectors - self.centre, dim=-1)

    @torch.no_grad()
    def vectors_of(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        vectors = [
            sentence_vectors(self.states(tokens, phonemes, present), present)
            for tokens, phonemes, present, _ in self.batches_of(sentences)
        ]
        return torch.cat(vectors)

    def batches_of(self, sentences: Sequence[Sequence[str]]) -> Iterator[list[Tensor]]:
        for at in range(0, len(sentences), _BATCH_SIZE):
            yield on_device(
                self.encoder.vocabulary.encode(sentences[at : at + _BATCH_SIZE]), self.centre.device
            )

    def export(self, path: Path) -> None:
        """Write an ONNX graph for one sentence of any length."""
        self.cpu().eval()
        tokens, phonemes, _, _ = next(self.batches_of([["one", "two", "three"]]))
        length = {1: torch.export.Dim.DYNAMIC}
        # The exporter reports on its own internals, and on optional libraries that it did not find.
        exporter_log = logging.getLogger("torch.onnx")
        level = exporter_log.level
        exporter_log.setLevel(logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore"):
                program = torch.onnx.export(
                    self,
                    (tokens, phonemes),
                    input_names=["tokens", "phonemes"],
                    output_names=["similarities", "tag_scores"],
                    dynamic_shapes=(length, length),
                    optimize=False,  # ONNX Runtime does that as it loads
                    verbose=False,
                )
        finally:
            exporter_log.setLevel(level)
        assert program is not None
        for node in program.model.graph:
            node.metadata_props.clear()  # stack traces, with the paths of this machine
        program.save(path, external_data=False)
