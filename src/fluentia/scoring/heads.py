"""From the front end's output to scores. Trained with torch; run here with numpy, which starts quickly.

Heads work on a scale of 0 to `TOP`, whatever the raters' own, so that one can be the start of another.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fluentia.audio import Floats
from fluentia.features.measures import hesitation

TOP = 10
CLASSES = np.arange(TOP + 1, dtype=np.float32)
FEATURE_LIMIT = 5  # standard deviations; past this, a network would only be guessing

_BY_MEMBER = ("summary_weight", "feature_weight", "hidden_bias", "class_weight", "class_bias")

Features = Mapping[str, float]


@dataclass(frozen=True)
class FeatureScaling:
    """Features become (log(1 + value) − mean) / std, in the order of `order`."""

    order: tuple[str, ...]
    mean: tuple[float, ...]
    std: tuple[float, ...]

    @classmethod
    def fit(cls, order: Sequence[str], rows: Sequence[Features]) -> "FeatureScaling":
        values = np.log1p([[row[name] for name in order] for row in rows])
        return cls(
            tuple(order), tuple(values.mean(axis=0).tolist()), tuple(values.std(axis=0).clip(0.02).tolist())
        )

    def apply(self, rows: Sequence[Features]) -> Floats:
        values = np.log1p([[row[name] for name in self.order] for row in rows])
        return np.asarray(((values - self.mean) / self.std).clip(-FEATURE_LIMIT, FEATURE_LIMIT), np.float32)


@dataclass(frozen=True)
class Prediction:
    scores: Floats  # (stretches, outputs)
    spread: Floats  # (stretches,): how unsure the first output is
    contributions: Floats | None = None  # (stretches, features), from a head that is a plain sum


@dataclass(frozen=True)
class Network:
    """An ensemble of feed-forward networks, each with a softmax over the score classes."""

    summary_mean: Floats  # (summary,)
    summary_weight: Floats  # (members, summary, hidden)
    feature_weight: Floats  # (members, features, hidden)
    hidden_bias: Floats  # (members, hidden)
    class_weight: Floats  # (members, hidden, outputs × classes)
    class_bias: Floats  # (members, outputs × classes)

    @classmethod
    def ensemble(cls, members: Sequence["Network"]) -> "Network":
        stacked = {name: np.concatenate([getattr(one, name) for one in members]) for name in _BY_MEMBER}
        return replace(members[0], **stacked)

    def member(self, index: int) -> "Network":
        return replace(self, **{name: getattr(self, name)[index : index + 1] for name in _BY_MEMBER})

    def hidden_input(self, summaries: Floats, features: Floats) -> Floats:
        """(members, stretches, hidden)."""
        acoustic = (summaries - self.summary_mean) @ self.summary_weight
        return np.asarray(acoustic + features @ self.feature_weight + self.hidden_bias[:, None])

    def predict(self, summaries: Floats, features: Floats) -> Prediction:
        hidden = self.hidden_input(summaries, features)
        hidden = hidden * (1 + np.tanh(hidden / 2)) / 2  # SiLU
        logits = (hidden @ self.class_weight + self.class_bias[:, None]).reshape(
            *hidden.shape[:2], -1, TOP + 1
        )
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return from_probabilities((odds / odds.sum(axis=-1, keepdims=True)).mean(axis=0))


def from_probabilities(probabilities: Floats) -> Prediction:
    """`probabilities` is (stretches, outputs, classes)."""
    scores = probabilities @ CLASSES
    variance = (probabilities[:, 0] * (CLASSES - scores[:, :1]) ** 2).sum(axis=-1)
    return Prediction(scores, np.sqrt(variance))


@dataclass(frozen=True)
class Additive:
    """A base score plus one curve a feature, so that every point has a named cause."""

    knots: Floats  # (features, knots), in scaled units
    curves: Floats  # (outputs, features, knots): 0 for the corpus's average recording
    base: Floats  # (outputs,)
    spread_line: Floats  # the spread at a score of 0, and at TOP

    def predict(self, summaries: Floats, features: Floats) -> Prediction:
        parts = np.array(
            [
                [np.interp(*along) for along in zip(features.T, self.knots, curves, strict=True)]
                for curves in self.curves
            ],
            np.float32,
        )
        scores = (self.base[:, None] + parts.sum(axis=1)).T
        spread = np.interp(scores[:, 0], [0, TOP], self.spread_line).astype(np.float32)
        return Prediction(scores, spread, parts[0].T)


Head = Network | Additive


def stretch_weights(rows: Sequence[Features]) -> Floats:
    """A recording's score is the mean of its stretches' scores, by duration."""
    durations_s = np.array([row["duration_s"] for row in rows], np.float32)
    return np.asarray(durations_s / durations_s.sum())


def ceilings(rows: Sequence[Features], curve: Sequence[Sequence[float]]) -> Floats:
    """The highest score of each stretch, on a curve through points of (hesitation, score)."""
    if not curve:
        return np.full(len(rows), np.inf, np.float32)
    ratios, highest = zip(*curve, strict=True)
    return np.asarray(np.interp([hesitation(row) for row in rows], ratios, highest), np.float32)
