"""From what the front end found to a scored Assessment. It needs no audio, and so is quick."""

from dataclasses import dataclass, field, replace

from fluentia.acoustic.activity import PAUSE_S
from fluentia.features.feedback import Coach
from fluentia.features.level import describe_pauses, find_level, is_long_answer
from fluentia.features.measures import CLAUSE_MEASURES, measure
from fluentia.features.pause_threshold import with_min_pause
from fluentia.features.repairs import find_repairs
from fluentia.features.study_measures import study_measures
from fluentia.features.timeline import Timeline
from fluentia.scoring.annotations import Corrections
from fluentia.scoring.assessment import Assessment, is_flagged
from fluentia.scoring.checks import (
    Conditions,
    flags_for,
    has_few_words,
    interval_widening,
    warnings_for,
)
from fluentia.scoring.correcting import corrected, with_typed_words
from fluentia.scoring.extractors import FrontEndSettings, Task
from fluentia.scoring.front_end import Analysis, NoSpeech
from fluentia.scoring.model import MAIN_OUTPUT, Model
from fluentia.scoring.outputs import predict_scores
from fluentia.scoring.pronunciation import Judged, compare_spellings, judge_reading
from fluentia.scoring.recognisers import public_name
from fluentia.scoring.selection import Selection
from fluentia.scoring.voices import reader_among
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES
from fluentia.text.reading import prompt_clause_ends


@dataclass(frozen=True)
class AnalysedRecording:
    """What the front end made of a recording. It holds no audio."""

    file: str | None
    task: Task
    settings: FrontEndSettings
    analyses: list[Analysis] | NoSpeech  # one for each voice that may be the learner's
    clipped_s: float
    damaged: bool
    audio_s: float
    selection: Selection = field(default_factory=Selection)


def scored(
    blank: Assessment,
    model: Model,
    recording: AnalysedRecording,
    analyses: list[Analysis],
    prompt: str | None,
    corrections: Corrections | None = None,
) -> Assessment:
    analysis, judged = _learner(model, recording.selection, analyses, prompt, corrections)
    reading = judged.reading if judged else None
    timeline, tiers = analysis.timeline, corrections.tiers if corrections else ()
    if not corrections:
        timeline = replace(
            timeline, repairs=find_repairs(timeline, reading, judged.retries if judged else ())
        )
    listed, least_s = timeline, recording.selection.min_pause
    if least_s not in (None, PAUSE_S):
        listed = with_min_pause(timeline, least_s or PAUSE_S)
    if prompt and reading and "pauses" not in tiers and (clause_ends := prompt_clause_ends(prompt, reading)):
        timeline, listed = timeline.with_positions(clause_ends), listed.with_positions(clause_ends)
    conditions = Conditions(
        model.front_end.language,
        analysis.snr_db,
        analysis.other_sound_s,
        recording.clipped_s,
        recording.damaged,
        analysis.voices,
        analysis.may_hide_a_voice,
        prompt=prompt,
        listened_s=min(recording.task.to_s or recording.audio_s, recording.audio_s)
        - (recording.task.from_s or 0),
        min_speech_s=recording.selection.min_speech or 0,
        other_language=analysis.language.parts,
        sound_novelty=None if "words" in tiers else analysis.sound_novelty,
    )
    flags = flags_for(timeline, conditions, reading)
    # Whoever reads the prompt, or has words that a person typed, speaks the language.
    if (reason := analysis.language.reason) and (not reading or reading.off_script) and "words" not in tiers:
        if analysis.voices[1:]:
            reason += (
                ". There are several voices: if this is not the learner's, choose another with --speaker"
            )
        flags = ("wrong_language", *(flag for flag in flags if flag in ("second_voice", "repeated_content")))
        return replace(blank, status="unscorable", reason=reason, flags=flags, voices=analysis.voices)
    # What was learnt from one language's speakers says nothing of another's.
    own_language = timeline.language == model.front_end.language
    scores = predict_scores(
        model, analysis, judged if own_language else None, widening=interval_widening(timeline, conditions)
    )
    is_attempt, level = not is_flagged(flags), None
    is_free_answer = is_attempt and prompt is None and is_long_answer(timeline)
    if is_free_answer and timeline.language == "en" and timeline.transcribed:
        level = find_level(timeline, scores.head_score, model.usual_scores)
    coach, features = None, _features(analysis, timeline)
    if is_attempt and own_language and model.fluent_ranges:
        coach = Coach(timeline, features, model.fluent_ranges, level, reading)
    listed_features = features if least_s is None else _features(analysis, listed)
    few_words = model.judges_attempts and prompt is None and has_few_words(timeline)
    if reading and reading.off_script and model.judges_attempts:
        reading = replace(reading, words_correct_per_minute=0.0, completeness=0.0, accuracy=0.0)
    warnings = list(warnings_for(timeline, conditions, reading, flags))
    if is_attempt and model.calibration and (warning := model.calibration.warning(scores.head_score)):
        warnings.append(warning)
    if analysis.silent_asr:
        warnings.append(
            f"{public_name(analysis.silent_asr)} found no words, so the model's own recogniser wrote them."
        )
    if tiers:
        warnings.append(f"The measures are from annotations: a TextGrid with corrected {', '.join(tiers)}.")
    score = scores.outputs[MAIN_OUTPUT]
    meaning = next((meaning for lowest, meaning in model.rubric if score >= lowest), None)
    if few_words or (model.judges_attempts and "repeated_content" in flags):
        meaning = None
    elif is_free_answer and model.usual_scores and not model.calibration:
        # The shipped models' bands describe the pauses of one read sentence, and are untrue of a free answer.
        meaning = level.meaning if level else describe_pauses(timeline)
    return replace(
        blank,
        status="scored",
        score=score,
        interval=scores.interval,
        meaning=meaning,
        outputs=scores.outputs,
        prosody=scores.outputs.get("prosody"),
        features={name: round(value, 3) for name, value in listed_features.items()},
        transcript=("" if timeline.language in WRITTEN_WITHOUT_SPACES else " ").join(
            word.text for word in listed.words
        ),
        words=tuple(replace(word, confidence=round(word.confidence, 3)) for word in listed.words),
        pauses=listed.pauses,
        fillers=listed.fillers,
        stretches=scores.over_time,
        feedback=coach.faults() if coach else (),
        contributions=scores.contributions,
        reading=reading,
        warnings=tuple(warnings),
        flags=flags,
        voices=analysis.voices,
        asr=analysis.asr and public_name(analysis.asr),
        repairs=timeline.repairs,
        pronunciation=judged.pronunciation if judged else None,
        level=level,
        strength=coach.strength() if coach else None,
        few_words=few_words,
        nuclei_s=timeline.nuclei_s,
        annotations=tiers,
    )


def _learner(
    model: Model,
    selection: Selection,
    analyses: list[Analysis],
    prompt: str | None,
    corrections: Corrections | None,
) -> tuple[Analysis, Judged | None]:
    """The voice that reads the prompt, or else the first."""
    readings = [] if prompt is None else [compare_spellings(prompt, one.timeline) for one in analyses]
    reader = reader_among(readings) if readings else 0
    heard = analyses[reader]
    analysis = corrected(heard, corrections, selection.min_pause or PAUSE_S) if corrections else heard
    if prompt is None:
        return analysis, None
    spelt = compare_spellings(prompt, analysis.timeline) if corrections else readings[reader]
    sounds = analysis.sounds if "phones" in model.front_end.extractors else None
    judged = judge_reading(prompt, spelt, analysis.timeline, sounds)
    if corrections and "words" in corrections.tiers:
        judged = with_typed_words(judged, prompt, spelt, heard.timeline, analysis.timeline)
    return analysis, judged


def _features(analysis: Analysis, timeline: Timeline) -> dict[str, float]:
    features = {name: value for name, value in analysis.features.items() if name not in CLAUSE_MEASURES}
    measured = {name: value for name, value in measure(timeline).items() if name != "recogniser_confidence"}
    return features | measured | study_measures(timeline)
