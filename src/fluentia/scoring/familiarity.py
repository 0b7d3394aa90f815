"""A quick way to know that a stretch is speech: it sounds like the speech that a model was trained on.

It can only say yes. Anything else, an unusual voice as well as music, gets the decoder's slower verdict.
"""

from dataclasses import dataclass

import numpy as np

from fluentia.audio import Floats

_FAMILIAR_SHARE = 0.95  # of the training stretches
_MOST_DISTANCE = 1.3  # the nearest animal calls lie at about 1.4, and real music past 1.7


@dataclass(frozen=True)
class FamiliarSpeech:
    mean: Floats  # of the acoustic summary
    std: Floats
    limit: Floats  # one number: the root mean square of a familiar summary's standard scores

    @classmethod
    def fit(cls, summaries: Floats) -> "FamiliarSpeech":
        """From unaltered recordings only, since noisy copies would widen it towards other sounds."""
        summaries = summaries.astype(np.float32)
        mean, std = summaries.mean(axis=0), summaries.std(axis=0).clip(1e-3)
        limit = min(np.quantile(_distances(summaries, mean, std), _FAMILIAR_SHARE), _MOST_DISTANCE)
        return cls(mean, std, np.array([limit], np.float32))

    def includes(self, summary: Floats) -> bool:
        return bool(_distances(summary, self.mean, self.std) <= self.limit.item())


def _distances(summaries: Floats, mean: Floats, std: Floats) -> Floats:
    return np.asarray(np.sqrt((((summaries - mean) / std) ** 2).mean(axis=-1)))
