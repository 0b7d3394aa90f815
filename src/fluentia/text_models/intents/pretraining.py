"""Joint pre-training on words and phonemes.

The paper's three losses are condMLM (masked words), condMSM (masked phonemes) and WSA (do the phonemes
belong to the words?). A fourth, `meaning`, asks that a misheard sentence get the vector that the starting
encoder gives the clean one. Without it, a sentence encoder forgets what lets it learn from a few examples.
"""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from fluentia.core.devices import guarding_memory, pick_device
from fluentia.core.threads import usable_cores
from fluentia.text_models.intents.encoder import PhonemeEncoder, load_encoder, sentence_vectors
from fluentia.text_models.intents.masking import Batch, Pairs, PretrainingBatches
from fluentia.text_models.intents.mishearing import Words
from fluentia.text_models.intents.optimiser import mean_cross_entropy, on_device, optimise, seeded
from fluentia.text_models.intents.options import IntentOptions, PretrainingOptions
from fluentia.text_models.intents.vocabulary import Sentences

_MEANING_WEIGHT = 20.0  # a cosine distance is small beside three cross-entropies
_NEW_WEIGHTS_SPEED = 5  # times the encoder's learning rate
_MOST_LOADERS = 4


@guarding_memory("training")
def pretrain(
    sentences: Sequence[Words], options: PretrainingOptions, *, progress: bool = False
) -> tuple[PhonemeEncoder, dict[str, float]]:
    """The trained encoder, and its final losses."""
    device = pick_device(options.device)
    with seeded(options.seed, device):
        encoder = load_encoder(options.encoder).to(device)
        batches = PretrainingBatches(sentences, encoder.vocabulary, options)
        tasks = _Tasks(encoder, batches.masker.pieces, options.objective)
        # One core cannot make batches as fast as a GPU takes them.
        loaders = min(usable_cores() - 1, _MOST_LOADERS) if device.type == "cuda" else 0
        encoder.eval()  # no dropout: the masks are noise enough, and drawing it is slow on a CPU
        losses = optimise(
            [
                (encoder.transformer.parameters(), options.learning_rate),
                (
                    [encoder.phoneme_embeddings, *tasks.heads.parameters()],
                    options.learning_rate * _NEW_WEIGHTS_SPEED,
                ),
            ],
            tasks.losses,
            DataLoader(batches, batch_size=None, num_workers=loaders, collate_fn=_unchanged),
            steps=options.steps,
            device=device,
            progress=progress,
        )
    return encoder, losses


def _unchanged(batch: Any) -> Any:
    """The default makes tensors in shared memory, of which containers have little."""
    return batch


class _Heads(nn.Module):
    """What pre-training needs beside the encoder. Masked tokens are scored against their own embeddings."""

    def __init__(self, encoder: PhonemeEncoder, piece_count: int) -> None:
        super().__init__()
        phoneme_count, size = encoder.phoneme_embeddings.shape
        self.phoneme_mask = nn.Parameter(torch.zeros(1, size))
        # Some encoders have no second segment of their own.
        self.phoneme_segment = nn.Parameter(torch.zeros(size))
        self.to_embedding = nn.Sequential(nn.Linear(encoder.width, size), nn.GELU(), nn.LayerNorm(size))
        self.piece_bias = nn.Parameter(torch.zeros(piece_count))
        self.phoneme_bias = nn.Parameter(torch.zeros(phoneme_count))
        self.aligned = nn.Sequential(nn.Linear(encoder.width, size), nn.Tanh(), nn.Linear(size, 2))


class _Tasks:
    def __init__(self, encoder: PhonemeEncoder, pieces: Sequence[int], objective: str) -> None:
        self._encoder, self._joint = encoder, objective != "words"
        self._device = encoder.phoneme_embeddings.device
        self._pieces = torch.tensor(pieces, device=self._device)
        self._teacher = copy.deepcopy(encoder.transformer).eval()
        self.heads = _Heads(encoder, len(pieces)).to(self._device)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        losses = self._pair_losses(batch.pairs)
        if batch.clean is not None and batch.misheard is not None:
            losses["meaning"] = _MEANING_WEIGHT * self._meaning_distance(batch.clean, batch.misheard)
        return losses

    def _pair_losses(self, pairs: Pairs) -> dict[str, Tensor]:
        encoder, heads = self._encoder, self.heads
        ids, is_phoneme, present, word_places, words, phoneme_places, phonemes, aligned = on_device(
            pairs, self._device
        )
        phoneme_table = torch.cat([encoder.phoneme_embeddings, heads.phoneme_mask]) + heads.phoneme_segment
        embedded = torch.where(
            is_phoneme[..., None],
            nn.functional.embedding(ids * is_phoneme, phoneme_table),
            encoder.word_embeddings(ids),
        )
        states = encoder(embedded, present)

        def masked_loss(places: Tensor, table: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
            guesses = heads.to_embedding(states.flatten(0, 1).index_select(0, places))
            return mean_cross_entropy(nn.functional.linear(guesses, table, bias), targets)

        word_loss = masked_loss(word_places, encoder.word_embeddings(self._pieces), heads.piece_bias, words)
        if not self._joint:
            return {"MLM": word_loss}
        return {
            "condMLM": word_loss,
            "condMSM": masked_loss(phoneme_places, encoder.phoneme_embeddings, heads.phoneme_bias, phonemes),
            "WSA": mean_cross_entropy(heads.aligned(states[:, 0]), aligned),
        }

    def _meaning_distance(self, clean: Sentences, misheard: Sentences) -> Tensor:
        tokens, _, present, _ = on_device(clean, self._device)
        with torch.no_grad():
            meant = sentence_vectors(self._teacher(tokens, attention_mask=present).last_hidden_state, present)
        tokens, phonemes, present, _ = on_device(misheard, self._device)
        embedded = self._encoder.embed(tokens, phonemes, IntentOptions.phoneme_weight)
        understood = sentence_vectors(self._encoder(embedded, present), present)
        return 1 - nn.functional.cosine_similarity(understood, meant).mean()
