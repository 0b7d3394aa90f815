"""`train`: from recordings and ratings to a model folder."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fluentia.audio import Floats
from fluentia.errors import DataError, UsageError
from fluentia.files import StrPath, atomic_folder
from fluentia.raters import Ratings, read_ratings
from fluentia.scoring.model import (
    CARD_FILE,
    Model,
    speaker_hash,
    to_scale,
)
from fluentia.text.reading import Reading, compare_reading
from fluentia.training import calibration
from fluentia.training.batches import speaker_folds
from fluentia.training.card import model_card
from fluentia.training.corpus import read_corpus
from fluentia.training.extraction import Example, Extractor
from fluentia.training.fitting import Fitted
from fluentia.training.gathering import Gathered, gather, speaker_of
from fluentia.training.heads import fit_heads
from fluentia.training.options import TrainingOptions, check_options, front_end_settings, starting_models
from fluentia.training.recording import Corpus, Recording
from fluentia.training.targets import Targets
from fluentia.training.validation import validation_figures
from fluentia.version import __version__
from fluentia.wording import counted, listing

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    model: Model
    held_out_scores: Mapping[str, float]  # by recording id, on the ratings' scale
    excluded: Mapping[str, str]  # id → reason
    warnings: tuple[str, ...]


def train(
    source: StrPath | Corpus,
    ratings: StrPath | Ratings,
    output: StrPath,
    options: TrainingOptions | None = None,
    *,
    prosody: StrPath | Ratings | None = None,
    overwrite: bool = False,
    progress: bool = False,
    encoding: str | None = None,
) -> Trained:
    """Train a model on a folder, manifest or Kaldi directory, and write it to the folder `output`.

    `prosody` holds ratings for a second score, and `encoding` is that of any table that is not Unicode.
    After an interruption, the same call goes on from the cache.
    """
    options, folder = options or TrainingOptions(), Path(os.path.realpath(output))
    check_options(options, folder, overwrite)
    corpus = source if isinstance(source, Corpus) else read_corpus(source, encoding=encoding)
    warnings: list[str] = []
    aspects = []
    for aspect, given in (("fluency", ratings), ("prosody", prosody)):
        if given is None:
            continue
        table = given if isinstance(given, Ratings) else read_ratings(given, aspect=aspect, encoding=encoding)
        _warn(warnings, *table.warnings, *corpus.warnings)  # first, since they may explain a failure to match
        aspects.append(Targets.from_ratings(corpus, table, method=options.method, seed=options.seed))
        _warn(warnings, *aspects[-1].warnings)
    rubric = aspects[0].rubric(options.rubric)
    rated = [recording for recording in corpus.recordings if recording.id in aspects[0].by_id]
    if unnamed := sum(recording.speaker is None for recording in rated):
        _warn(
            warnings,
            f"no speaker is known for {counted(unnamed, 'recording')}, so each counts as a new speaker. "
            "If people speak more than once, the validation reads too high and the interval is too narrow. "
            "Give a manifest with a `speaker` column.",
        )
    unrated = [] if options.unlabelled is None else _unrated(options.unlabelled, rated, encoding, warnings)
    settings = front_end_settings(options)
    starts = starting_models(options, settings, len(rated))
    cache = Path(options.cache) if options.cache else None
    extractor = Extractor(settings, cache=cache, seed=options.seed, progress=progress)
    gathered = _gather(rated, extractor, options, warnings, rated=True)
    extra = _gather(unrated, extractor, options, warnings, rated=False) if unrated else None

    recordings, clean = gathered.recordings, gathered.clean
    targets = np.stack([aspect.on_head_scale(recordings) for aspect in aspects], axis=1)
    speakers = [speaker_of(recording) for recording in recordings]
    folds = speaker_folds(speakers, targets[:, 0], min(options.folds, len(set(speakers))), seed=options.seed)
    heads = fit_heads(gathered, extra, targets, folds, starts, options, progress=progress)
    fitted = heads.full
    named = sorted({recording.speaker for recording in recordings if recording.speaker})
    shared = [name for name in named if fitted.start and fitted.start.was_trained_on(name)]
    if fitted.start and shared:
        _warn(
            warnings,
            f"{fitted.start.name}, the start of this model, was trained on speakers named {listing(shared)}. "
            "If they are the same people, the validation reads too high and the interval is too narrow.",
        )

    truth, scores = targets[:, 0], fitted.scores[:, 0]
    readings = [_reading(*pair, settings.language) for pair in zip(recordings, clean, strict=True)]
    model = Model(
        name=options.name or folder.name,
        scale=aspects[0].scale,
        front_end=replace(settings, layers=()) if options.features_only else settings,
        features=fitted.scaling,
        head=fitted.head,
        interval_spreads=calibration.interval_spreads(truth, scores, fitted.spread),
        prosody_scale=aspects[1].scale if len(aspects) > 1 else None,
        hesitation_ceiling=fitted.ceiling,
        # Every point of a features-only model comes from a feature, so a prompt adds none.
        reading_weights={}
        if options.features_only
        else calibration.reading_weights(readings, truth, scores, folds),
        fluent_ranges=calibration.fluent_ranges([example.features for example in clean], truth),
        rubric=rubric,
        speaker_hashes=sorted(map(speaker_hash, named)),
    )
    facts = {
        "version": __version__,
        "levels": list(aspects[0].levels),
        "recordings": len(recordings),
        "speakers": len(set(speakers)),
        "speech_hours": round(sum(example.features["duration_s"] for example in clean) / 3600, 3),
        "raters": aspects[0].raters,
        "consensus": aspects[0].method,
        "altered_copies": len(gathered.examples) - len(clean),
        "excluded": len(gathered.excluded),
        "start": fitted.start.name if fitted.start else None,
        "speakers_known_to_the_start": len(shared),
        "folds": int(folds.max()) + 1,
        "seed": options.seed,
        "unrated": len(extra.recordings) if extra else 0,
        "validation": validation_figures(model, heads, targets, readings),
    }
    if heads.fast:
        plain = replace(model, reading_weights={}, fluent_ranges={}, speaker_hashes=())
        plain = replace(plain, front_end=replace(settings, coarse=True), familiar=heads.familiar)
        model = replace(model, fast=_with_head(plain, heads.fast, truth))
    model = replace(model, training=facts)
    with atomic_folder(folder, replace=overwrite) as draft:
        model.write(draft)
        (draft / CARD_FILE).write_text(model_card(model, options.about), encoding="utf-8")
    held_out = {
        recording.id: to_scale(float(score), model.scale)
        for recording, score in zip(recordings, scores, strict=True)
    }
    return Trained(model, held_out, gathered.excluded, tuple(warnings))


def _warn(warnings: list[str], *found: str) -> None:
    """Logged at once, since the user may want to stop a long run and mend the corpus."""
    for warning in found:
        if warning not in warnings:
            warnings.append(warning)
            logger.warning("fluentia: warning: %s", warning)


def _unrated(
    source: StrPath, rated: list[Recording], encoding: str | None, warnings: list[str]
) -> list[Recording]:
    """The folder may hold the rated recordings too."""
    corpus = read_corpus(source, encoding=encoding)
    _warn(warnings, *corpus.warnings)
    known = {os.path.realpath(recording.path) for recording in rated}
    if unrated := [each for each in corpus.recordings if os.path.realpath(each.path) not in known]:
        return unrated
    raise DataError(f"every recording in {source} has a rating, so there is nothing to self-train on.")


def _gather(
    recordings: list[Recording],
    extractor: Extractor,
    options: TrainingOptions,
    warnings: list[str],
    *,
    rated: bool,
) -> Gathered:
    gathered = gather(recordings, extractor, copies=options.copies, seed=options.seed, rated=rated)
    left_out = [f"{name} ({reason})" for name, reason in gathered.excluded.items()]
    count = counted(len(left_out), "recording" if rated else "unrated recording")
    if not gathered.recordings:
        raise DataError(f"none of the {count} can be used: {listing(left_out, limit=5)}.")
    if left_out:
        _warn(warnings, f"left out {count}: {listing(left_out, limit=50)}.")
    return gathered


def _with_head(model: Model, fitted: Fitted, truth: Floats) -> Model:
    return replace(
        model,
        features=fitted.scaling,
        head=fitted.head,
        interval_spreads=calibration.interval_spreads(truth, fitted.scores[:, 0], fitted.spread),
        hesitation_ceiling=fitted.ceiling,
    )


def _reading(recording: Recording, example: Example, language: str) -> Reading | None:
    try:
        return compare_reading(
            recording.text or "", example.words, duration_s=example.features["duration_s"], language=language
        )
    except UsageError:  # no prompt, or one with no words
        return None
