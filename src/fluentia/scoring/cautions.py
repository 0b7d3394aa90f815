"""Reasons to trust a score less than its interval says."""

from collections.abc import Iterator

from fluentia.scoring.frontend import Analysis
from fluentia.scoring.model import Model
from fluentia.text.reading import Reading

_CLIPPED_SHARE = 0.02  # of the time spent speaking
_NOISY_SNR_DB = 12
_FEW_SYLLABLES = 4
_LITTLE_SPEECH_S = 1.0
_OTHER_SOUND_S = 1.0
_UNSURE_CONFIDENCE = 0.45
_INCOMPLETE = 0.6
_WIDENING, _MOST_WIDENING = 2.0, 4.0


def doubt(analysis: Analysis, model: Model) -> float:
    """How much to widen the interval for a recording unlike any that it was calibrated on."""
    foreign = analysis.timeline.language != model.front_end.language
    unfamiliar = _WIDENING if foreign or analysis.snr_db < _NOISY_SNR_DB else 1.0
    return max(unfamiliar, min(_LITTLE_SPEECH_S / _speech_s(analysis), _MOST_WIDENING))


def _speech_s(analysis: Analysis) -> float:
    return analysis.features["duration_s"] * analysis.features["phonation_ratio"]


def cautions(
    analysis: Analysis, model: Model, reading: Reading | None, *, clipped_s: float, damaged: bool
) -> Iterator[str]:
    features, language = analysis.features, analysis.timeline.language
    speech_s = _speech_s(analysis)
    if language != model.front_end.language:
        validated = "English" if model.front_end.language == "en" else f"'{model.front_end.language}'"
        yield (
            f"This model's score and interval are validated for {validated} only. For '{language}', use the "
            "measures, or make a model from your own raters' scores with `fluentia train`."
        )
    if damaged:
        yield "Part of the file is damaged and was skipped, so words and pauses may be missing."
    if clipped_s > _CLIPPED_SHARE * speech_s:
        yield "The recording is heavily clipped, so the score is less reliable. Record at a lower level."
    if analysis.snr_db < _NOISY_SNR_DB:
        yield "There is heavy background noise, so the score is less reliable. Record somewhere quieter."
    syllables = features.get("syllable_count", round(features["acoustic_articulation_rate"] * speech_s))
    if speech_s < _LITTLE_SPEECH_S or syllables < _FEW_SYLLABLES:
        yield (
            f"There is very little speech ({speech_s:.1f} s), so the score is a rough guide. "
            "Record a full sentence."
        )
    if analysis.other_sound_s >= _OTHER_SOUND_S:
        yield (
            f"{analysis.other_sound_s:.0f} s of sound had no words, and was taken for silence. "
            "Between words, that counts as a pause."
        )
    if features.get("recogniser_confidence", 1) < _UNSURE_CONFIDENCE:
        yield (
            "The words were hard to recognise, so the transcript, the rates and the score may be wrong. "
            f"If the language is not '{language}', state it with --language."
        )
    if reading and reading.off_script:
        yield (
            "The answer is off-script: what was heard does not follow the prompt. "
            "The score is for the speech alone."
        )
    elif reading and reading.completeness < _INCOMPLETE:
        yield (
            f"The reading is incomplete: {reading.completeness:.0%} of the prompt was heard. "
            "The score is for that part."
        )
