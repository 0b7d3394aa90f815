"""From what the front end heard to the score, its interval and the rest of an Assessment."""

from dataclasses import dataclass, replace

import numpy as np

from fluentia.features.clauses import clause_measures, with_positions
from fluentia.features.feedback import give_feedback
from fluentia.scoring.assessment import Assessment, ScoredStretch
from fluentia.scoring.backends import Predict
from fluentia.scoring.cautions import cautions, doubt
from fluentia.scoring.frontend import Analysis, FrontEndSettings, NoSpeech
from fluentia.scoring.heads import TOP, Additive, Prediction, ceilings, stretch_weights
from fluentia.scoring.model import Model, to_scale
from fluentia.scoring.prompt import reading_adjustment
from fluentia.speech.languages import WRITTEN_WITHOUT_SPACES
from fluentia.text.clauses import prompt_clause_ends
from fluentia.text.reading import compare_reading


@dataclass(frozen=True)
class Heard:
    """What the front end made of a recording. It holds no audio."""

    file: str | None
    language: str
    settings: FrontEndSettings
    analysis: Analysis | NoSpeech
    clipped_s: float
    damaged: bool
    audio_s: float = 0.0
    fast: bool = False


def judge(
    blank: Assessment, heard: Heard, analysis: Analysis, text: str | None, *, model: Model, predict: Predict
) -> Assessment:
    """Fill in `blank`. `predict` runs the model's head."""
    timeline = analysis.timeline
    rows = [stretch.features for stretch in analysis.stretches]
    summaries = np.array([stretch.summary for stretch in analysis.stretches])
    prediction = predict(summaries, model.features.apply(rows))
    weights = stretch_weights(rows)
    said = [word.text for word in timeline.words]
    reading = None
    if text is not None:
        reading = compare_reading(text, said, duration_s=timeline.duration_s, language=timeline.language)
        if clause_ends := prompt_clause_ends(text, reading):
            timeline = with_positions(timeline, clause_ends)
            analysis = replace(
                analysis, timeline=timeline, features=analysis.features | clause_measures(timeline)
            )
    # What was learnt from one language's speakers says nothing of another's.
    own_language = timeline.language == model.front_end.language
    highest = ceilings(rows, model.hesitation_ceiling)
    over_time = np.minimum(prediction.scores[:, 0], highest)
    if reading and own_language:
        over_time = over_time + reading_adjustment(reading, float(weights @ over_time), model.reading_weights)
    capped = np.minimum(over_time, highest)
    overall, spread = float(weights @ capped), float(weights @ prediction.spread) * doubt(analysis, model)
    score, low, high = (
        _rounded(model, overall + spreads * spread) for spreads in (0, *model.interval_spreads)
    )
    prosody = None
    if model.prosody_scale:
        prosody = round(to_scale(float(weights @ prediction.scores[:, 1]), model.prosody_scale), 2)
    return replace(
        blank,
        status="scored",
        score=score,
        interval=(low, high),
        meaning=next((meaning for lowest, meaning in model.rubric if score >= lowest), None),
        prosody=prosody,
        features={name: round(value, 3) for name, value in analysis.features.items()},
        transcript=("" if timeline.language in WRITTEN_WITHOUT_SPACES else " ").join(said),
        words=tuple(replace(word, confidence=round(word.confidence, 3)) for word in timeline.words),
        pauses=timeline.pauses,
        fillers=timeline.fillers,
        stretches=tuple(
            ScoredStretch(stretch.span.start_s, stretch.span.end_s, _rounded(model, float(value)))
            for stretch, value in zip(analysis.stretches, capped, strict=True)
        ),
        feedback=give_feedback(timeline, analysis.features, model.fluent_ranges if own_language else {}),
        contributions=_contributions(model, prediction, weights, capped - prediction.scores[:, 0], score),
        reading=reading,
        warnings=tuple(cautions(analysis, model, reading, clipped_s=heard.clipped_s, damaged=heard.damaged)),
    )


def _rounded(model: Model, head_score: float) -> float:
    return round(to_scale(head_score, model.scale), 2)


def _contributions(
    model: Model, prediction: Prediction, weights: np.ndarray, cut: np.ndarray, score: float
) -> dict[str, float] | None:
    """Points by cause, which add up to the score."""
    if not isinstance(model.head, Additive) or prediction.contributions is None:
        return None
    low, high = model.scale
    points = {"base": to_scale(float(model.head.base[0]), model.scale)}
    by_feature = (weights @ prediction.contributions * (high - low) / TOP).tolist()
    points |= zip(model.features.order, by_feature, strict=True)
    if cut.any():
        points["hesitation_ceiling"] = float(weights @ cut) * (high - low) / TOP
    if score in (low, high):
        points["end_of_scale"] = score - sum(points.values())
    return {name: round(value, 3) for name, value in points.items()}
