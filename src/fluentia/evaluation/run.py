"""Evaluating a model on a rated corpus."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from fluentia.core.files import StrPath
from fluentia.core.threads import map_on_cores
from fluentia.core.version import __version__
from fluentia.core.wording import counted, listing
from fluentia.data.corpus import read_corpus
from fluentia.data.matching import Matched, match_ratings
from fluentia.data.recording import Corpus, Recording
from fluentia.errors import DataError, UsageError
from fluentia.evaluation.agreement import (
    CONFIDENCE,
    DEFAULT_RESAMPLES,
    SPEAKERS_FOR_AN_INTERVAL,
    Agreement,
    Estimate,
    check_bootstrap,
    estimate_mean,
    measure_agreement,
    no_agreement,
    standard_scores,
)
from fluentia.evaluation.groups import column_values, split_by
from fluentia.raters import Ratings, infer_scale, infer_step, read_ratings
from fluentia.raters.levels import LEVEL_SCORES, describe_scale
from fluentia.raters.panel import panel_mean, panel_median
from fluentia.raters.ratings import Scale
from fluentia.scoring.assessment import ATTEMPT_FLAGS, is_flagged
from fluentia.scoring.model import MAIN_OUTPUT, Model
from fluentia.scoring.scorer import Scorer

# Ratings of 1 to 9 are on a model's scale of 0 to 10; ratings of 1 to 5 are not.
_SHARE_OF_THE_SAME_SCALE = 0.7


@dataclass(frozen=True)
class Prediction:
    """What a model made of one recording. `status` is "scored", "unscorable" or "error"."""

    status: str
    score: float | None = None
    interval: tuple[float, float] | None = None
    reason: str | None = None
    flags: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def exclusion(self) -> str | None:
        """Why it is in no statistic: its status if it has no score, or "flagged"."""
        return self.status if self.score is None else "flagged" if is_flagged(self.flags) else None

    @property
    def explanation(self) -> str:
        """The same in words."""
        return self.reason or "; ".join(cause for flag, cause in ATTEMPT_FLAGS.items() if flag in self.flags)


@dataclass(frozen=True)
class Outcome:
    """A rated recording, with its prediction on the ratings' scale."""

    recording: Recording
    prediction: Prediction
    panel_mean: float
    panel_median: float
    rating_count: int


@dataclass(frozen=True)
class Group(Agreement):
    """The agreement within one group, and the counts of its recordings that are not among `recordings`.

    `dsm` is the mean of the model's standard score less the panel mean's, both taken over the whole sample.
    """

    unscorable: int
    flagged: int
    errors: int
    dsm: Estimate


@dataclass(frozen=True)
class Evaluation:
    """`groups[column][value]` is one `Group`. Only recordings with a score and no flag count in a statistic.

    `levels` and `model_levels` list the CEFR levels of the ratings' and the model's scales, if they have any.
    """

    model: str
    model_scale: Scale
    scale: Scale
    step: float
    resamples: int
    seed: int
    overall: Agreement
    groups: Mapping[str, Mapping[str, Group]]
    outcomes: tuple[Outcome, ...]
    ratings_without_audio: tuple[str, ...]
    audio_without_ratings: tuple[str, ...]
    training_speakers: tuple[str, ...]
    warnings: tuple[str, ...]
    levels: tuple[str, ...] = ()
    model_levels: tuple[str, ...] = ()
    settings: Mapping[str, str | float] = field(default_factory=dict)  # the options that shaped the scores

    @property
    def included(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.prediction.exclusion is None]

    @property
    def exclusions(self) -> Counter[str | None]:
        """How many recordings have each `Prediction.exclusion`."""
        return Counter(outcome.prediction.exclusion for outcome in self.outcomes)

    @property
    def scored(self) -> int:
        return sum(outcome.prediction.score is not None for outcome in self.outcomes)

    @property
    def scored_share(self) -> float:
        return self.scored / len(self.outcomes)

    @property
    def interval_coverage(self) -> float | None:
        """The share of the included recordings whose interval holds the panel's mean."""
        covered = [
            interval[0] <= outcome.panel_mean <= interval[1]
            for outcome in self.included
            if (interval := outcome.prediction.interval) is not None
        ]
        return sum(covered) / len(covered) if covered else None

    @property
    def excluded(self) -> list[tuple[str, str, str]]:
        """The id, status and reason of everything that is in no statistic."""
        return [
            *(
                (each.recording.id, exclusion, each.prediction.explanation)
                for each in self.outcomes
                if (exclusion := each.prediction.exclusion)
            ),
            *((name, "no audio", "no recording matches this id") for name in self.ratings_without_audio),
            *((name, "no ratings", "nobody rated this recording") for name in self.audio_without_ratings),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": __version__,
            "model": self.model,
            "settings": dict(self.settings),
            "model_scale": list(self.model_scale),
            "scale": list(self.scale),
            "step": self.step,
            "levels": list(self.levels),
            "model_levels": list(self.model_levels),
            "recordings": len(self.outcomes),
            "scored": self.scored,
            "scored_share": self.scored_share,
            **_counts(self.outcomes),
            "interval_coverage": self.interval_coverage,
            "bootstrap": {"confidence": CONFIDENCE, "resamples": self.resamples, "seed": self.seed},
            "overall": asdict(self.overall),
            "groups": {
                column: {value: asdict(agreement) for value, agreement in groups.items()}
                for column, groups in self.groups.items()
            },
            "excluded": [dict(zip(("id", "status", "reason"), row, strict=True)) for row in self.excluded],
            "recording_warnings": [
                {"id": each.recording.id, "warnings": list(each.prediction.warnings)}
                for each in self.outcomes
                if each.prediction.warnings
            ],
            "training_speakers": list(self.training_speakers),
            "warnings": list(self.warnings),
        }


def evaluate(
    source: StrPath | Corpus,
    ratings: StrPath | Ratings,
    *,
    model: StrPath | Scorer | None = None,
    language: str | None = None,
    device: str = "auto",
    use_text: bool = False,
    by: Sequence[str] = (),
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    encoding: str | None = None,
    aspect: str = "fluency",
    **options: Any,
) -> Evaluation:
    """Score every rated recording, and compare with the panel, overall and by each column of `by`.

    `model` is a model folder, a ready `Scorer`, or None for the shipped model. `use_text` gives the
    scorer each recording's prompt. `progress` is called with the recordings done and their total.
    `encoding` is that of any table that is not Unicode. `aspect` is what the raters judged: the model's
    output of that name is compared with them, or its score if it has none. `options` are further ones of
    `Scorer`'s, such as `min_speech`.
    """
    if options and isinstance(model, Scorer):
        raise UsageError(f"a ready Scorer keeps its own options. Give it {listing(list(options))} instead.")
    corpus = source if isinstance(source, Corpus) else read_corpus(source, encoding=encoding)
    ratings = (
        ratings if isinstance(ratings, Ratings) else read_ratings(ratings, aspect=aspect, encoding=encoding)
    )
    matched = match_ratings(corpus, ratings)
    by = [by] if isinstance(by, str) else by
    check_bootstrap(resamples, seed)
    for column in by:
        column_values(matched.recordings, column)  # a wrong name should fail before the long part
    if use_text and not any(recording.text for recording in matched.recordings):
        raise UsageError(f"{corpus.source} has no prompts to use. They go in a manifest's `text` column.")

    options = {"threads": 1, "language": language, "device": device} | options
    scorer = model if isinstance(model, Scorer) else Scorer(model, **options)
    if use_text and scorer.fast:
        raise UsageError("--use-text needs the words, and --fast writes none. Leave out one of the two.")
    output = {"prosodic": "prosody"}.get(aspect.lower(), aspect.lower())  # speechocean762's name for it
    output = output if output in scorer.active_model.outputs else MAIN_OUTPUT
    is_main = output == MAIN_OUTPUT
    predictions = []
    for prediction in map_on_cores(
        lambda recording: _predict(scorer, recording, use_text, output),
        matched.recordings,
        threads=scorer.concurrency,
    ):
        predictions.append(prediction)
        if progress is not None:
            progress(len(predictions), len(matched.recordings))
    settings: dict[str, Any] = {
        "language": scorer.language,
        "aspect": aspect,
        "use_text": use_text,
        "fast": scorer.fast,
    }
    return evaluate_predictions(
        matched,
        predictions,
        model=scorer.model.name if is_main else f"{scorer.model.name} ({output})",
        model_scale=scorer.active_model.outputs[output],
        model_levels=_levels_of(scorer.model) if is_main else (),
        was_trained_on=scorer.model.was_trained_on,
        by=by,
        resamples=resamples,
        seed=seed,
        settings={**settings, **scorer.blank(None).settings},
    )


def evaluate_predictions(
    matched: Matched,
    predictions: Sequence[Prediction],
    *,
    model: str,
    model_scale: Scale,
    model_levels: Sequence[str] = (),
    was_trained_on: Callable[[str], bool] | None = None,
    by: Sequence[str] = (),
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
    settings: Mapping[str, str | float] | None = None,
) -> Evaluation:
    """Evaluate one prediction for each of `matched.recordings`, made by any scorer on `model_scale`."""
    recordings, ratings = matched.recordings, matched.ratings
    if len(predictions) != len(recordings):
        raise UsageError(f"expected {len(recordings)} predictions, but got {len(predictions)}.")
    warnings = [*ratings.warnings, *matched.warnings]
    step = infer_step(ratings)
    scale = infer_scale(ratings) if ratings.levels or model_levels else _scale_of(ratings, model_scale)
    # A level stands for one number everywhere, so B1 is B1 even between scales of different reach.
    if not (ratings.levels and model_levels) and (
        ratings.levels or model_levels or scale != tuple(model_scale)
    ):
        predictions = [_rescale(prediction, model_scale, scale) for prediction in predictions]
        warnings.append(_scale_warning(model_scale, model_levels, scale, ratings.levels))
    columns = (panel_mean(ratings), panel_median(ratings), np.bincount(ratings.id_index))
    outcomes = tuple(map(Outcome, recordings, predictions, *(column.tolist() for column in columns)))
    included = [outcome for outcome in outcomes if outcome.prediction.exclusion is None]
    warnings += _exclusion_warnings(outcomes)
    scored_recordings = [outcome.recording for outcome in included]
    whole = ratings.select(recording.id for recording in scored_recordings)

    def agreement(members: Sequence[Outcome], whole: Ratings | None = None) -> Agreement:
        return measure_agreement(
            np.array([member.prediction.score for member in members], dtype=np.float64),
            ratings.select(member.recording.id for member in members),
            speakers=[member.recording.speaker for member in members],
            step=step,
            resamples=resamples,
            seed=seed,
            whole=whole,
        )

    scores = np.array([outcome.prediction.score for outcome in included], dtype=np.float64)
    gaps = dict(zip(whole.ids, standard_scores(scores) - standard_scores(panel_mean(whole)), strict=True))

    def group(everyone: Sequence[Outcome]) -> Group:
        members = [member for member in everyone if member.prediction.exclusion is None]
        if not members:
            return Group(**vars(no_agreement()), **_counts(everyone), dsm=Estimate(None, None))
        own_gaps = np.array([gaps[member.recording.id] for member in members])
        speakers = [member.recording.speaker for member in members]
        dsm = estimate_mean(own_gaps, speakers, resamples=resamples, seed=seed)
        return Group(**vars(agreement(members, whole)), **_counts(everyone), dsm=dsm)

    overall = agreement(included)
    groups = {
        column: {
            value: group([outcomes[position] for position in positions])
            for value, positions in split_by(recordings, column).items()
        }
        for column in by
    }
    speakers = sorted({recording.speaker for recording in scored_recordings if recording.speaker})
    seen = tuple(speaker for speaker in speakers if was_trained_on is not None and was_trained_on(speaker))
    warnings += _speaker_warnings(scored_recordings, seen, overall.speakers)
    return Evaluation(
        model=model,
        model_scale=model_scale,
        scale=scale,
        step=step,
        resamples=resamples,
        seed=seed,
        overall=overall,
        groups=groups,
        outcomes=outcomes,
        ratings_without_audio=matched.ratings_without_audio,
        audio_without_ratings=matched.audio_without_ratings,
        training_speakers=seen,
        warnings=tuple(warnings),
        levels=ratings.levels,
        model_levels=tuple(model_levels),
        settings=settings or {},
    )


def _predict(scorer: Scorer, recording: Recording, use_text: bool, output: str) -> Prediction:
    try:
        result = scorer.try_score(recording.path, text=recording.text if use_text else None)
    except UsageError as error:  # its prompt
        return Prediction("error", reason=str(error))
    interval = result.interval if output == MAIN_OUTPUT else None
    score = result.outputs.get(output)
    return Prediction(result.status, score, interval, result.reason, result.flags, result.warnings)


def _counts(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    found = Counter(outcome.prediction.exclusion for outcome in outcomes)
    return {"unscorable": found["unscorable"], "flagged": found["flagged"], "errors": found["error"]}


def _exclusion_warnings(outcomes: Sequence[Outcome]) -> list[str]:
    """Raises DataError if nothing is left."""
    failed, flagged = list[str](), list[str]()
    for outcome in outcomes:
        if exclusion := outcome.prediction.exclusion:
            named = f"{outcome.recording.id} ({outcome.prediction.explanation})"
            (flagged if exclusion == "flagged" else failed).append(named)
    if len(failed) == len(outcomes):
        raise DataError(f"no recording could be scored: {listing(failed, limit=3)}.")
    if len(failed) + len(flagged) == len(outcomes):
        raise DataError(f"every scored recording is flagged as no real attempt: {listing(flagged, limit=3)}.")
    warnings = []
    if failed:
        warnings.append(f"could not score {counted(len(failed), 'recording')}: {listing(failed, limit=3)}.")
    if flagged:
        warnings.append(f"left out {counted(len(flagged), 'flagged attempt')}: {listing(flagged, limit=3)}.")
    return warnings


def _levels_of(model: Model) -> tuple[str, ...]:
    """Folders from before levels were read, and those written by hand, have none."""
    levels = model.training.get("levels")
    return (
        tuple(str(name) for name in levels if str(name) in LEVEL_SCORES) if isinstance(levels, list) else ()
    )


def _scale_warning(
    model_scale: Scale, model_levels: Sequence[str], scale: Scale, levels: Sequence[str]
) -> str:
    if levels:
        advice = (
            "The two are on different scales: for results in levels, train a model on such ratings, "
            "or calibrate one."
        )
    elif model_levels:
        advice = (
            "The two are on different scales. If the ratings' numbers stand for levels, pass --scale A1-C2."
        )
    else:
        advice = "If the ratings' scale is another, pass --scale."
    return (
        f"the model scores from {describe_scale(model_scale, model_levels)} and the ratings run from "
        f"{describe_scale(scale, levels)}, so its scores were mapped end to end. That leaves the "
        f"correlations as they are; the other figures hold only if the two rubrics line up. {advice}"
    )


def _scale_of(ratings: Ratings, model_scale: Scale) -> Scale:
    """The ratings' scale. If the user gave none, it is the model's unless the scores say otherwise."""
    (low, high), (model_low, model_high) = infer_scale(ratings), model_scale
    inside = model_low <= ratings.scores.min() and ratings.scores.max() <= model_high
    about_as_wide = high - low >= _SHARE_OF_THE_SAME_SCALE * (model_high - model_low)
    return (model_low, model_high) if ratings.scale is None and inside and about_as_wide else (low, high)


def _rescale(prediction: Prediction, old: Scale, new: Scale) -> Prediction:
    def convert(score: float) -> float:
        return new[0] + (score - old[0]) * (new[1] - new[0]) / (old[1] - old[0])

    score, interval = prediction.score, prediction.interval
    return replace(
        prediction,
        score=None if score is None else convert(score),
        interval=None if interval is None else (convert(interval[0]), convert(interval[1])),
    )


def _speaker_warnings(recordings: Sequence[Recording], seen: Sequence[str], speaker_count: int) -> list[str]:
    warnings = []
    if seen:
        warnings.append(
            f"the model's training set had {counted(len(seen), 'speaker')} of the same name: "
            f"{listing(seen)}. If they are the same people, new speakers will get worse figures than these."
        )
    if unknown := sum(recording.speaker is None for recording in recordings):
        warnings.append(
            f"no speaker is known for {counted(unknown, 'recording')}. Each counts as a new speaker, so the "
            "intervals may be too narrow, and none is checked against the training set. "
            "Give a manifest with a `speaker` column."
        )
    if speaker_count < SPEAKERS_FOR_AN_INTERVAL:
        warnings.append(
            f"intervals need {SPEAKERS_FOR_AN_INTERVAL} speakers, and the corpus has {speaker_count}."
        )
    return warnings
