"""Reasons to trust a score less than its interval says: pure functions of a timeline and its conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fluentia.core.wording import clock
from fluentia.features.measures import measure
from fluentia.features.timeline import Timeline
from fluentia.scoring.voices import Voice
from fluentia.text.one_script import can_read_kanji
from fluentia.text.reading import Reading

_CLIPPED_SHARE = 0.02  # of the time spent speaking
_NOISY_SNR_DB = 12
_FEW_SYLLABLES = 4
_LITTLE_SPEECH_S = 1.0
_OTHER_SOUND_S = 1.0
_UNSURE_CONFIDENCE = 0.45
_INCOMPLETE = 0.6
_WIDENING, _MOST_WIDENING = 2.0, 4.0


@dataclass(frozen=True)
class Conditions:
    """What a timeline cannot show: the state of the recording, and the language that the model knows."""

    model_language: str
    snr_db: float
    other_sound_s: float = 0
    clipped_s: float = 0
    damaged: bool = False
    voices: Sequence[Voice] = ()
    may_hide_a_voice: bool = False


def interval_widening(timeline: Timeline, conditions: Conditions) -> float:
    """For a recording unlike any that the interval was calibrated on."""
    unlike = timeline.language != conditions.model_language or conditions.snr_db < _NOISY_SNR_DB
    return max(_WIDENING if unlike else 1.0, min(_LITTLE_SPEECH_S / timeline.speech_s, _MOST_WIDENING))


def warnings_for(timeline: Timeline, conditions: Conditions, reading: Reading | None) -> Iterator[str]:
    features, language, speech_s = measure(timeline), timeline.language, timeline.speech_s
    if language != conditions.model_language:
        validated = "English" if conditions.model_language == "en" else f"'{conditions.model_language}'"
        yield (
            f"This model's score and interval are validated for {validated} only. For '{language}', use the "
            "measures, or make a model from your own raters' scores with `fluentia train`."
        )
    if conditions.voices[1:]:
        yield _about_voices(conditions.voices)
    elif conditions.may_hide_a_voice:
        yield (
            "There may be a second voice. All the speech was scored as the learner's: "
            "if someone else speaks, choose the learner's part with --from and --to."
        )
    if conditions.damaged:
        yield "Part of the file is damaged and was skipped, so words and pauses may be missing."
    if conditions.clipped_s > _CLIPPED_SHARE * speech_s:
        yield "The recording is heavily clipped, so the score is less reliable. Record at a lower level."
    if conditions.snr_db < _NOISY_SNR_DB:
        yield "There is heavy background noise, so the score is less reliable. Record somewhere quieter."
    syllables = features.get("syllable_count", len(timeline.nuclei_s))
    if speech_s < _LITTLE_SPEECH_S or syllables < _FEW_SYLLABLES:
        yield (
            f"There is very little speech ({speech_s:.1f} s), so the score is a rough guide. "
            "Record a full sentence."
        )
    if conditions.other_sound_s >= _OTHER_SOUND_S:
        yield (
            f"{conditions.other_sound_s:.0f} s of sound had no words, and was taken for silence. "
            "Between words, that counts as a pause."
        )
    if features.get("recogniser_confidence", 1) < _UNSURE_CONFIDENCE:
        yield (
            "The words were hard to recognise, so the transcript, the rates and the score may be wrong. "
            f"If the language is not '{language}', state it with --language."
        )
    if reading and language == "ja" and not can_read_kanji():
        yield (
            "Kana and kanji were compared as written, so a word that was read rightly may count as an error. "
            'To compare them by sound, run in a checkout: pip install ".[japanese]"'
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


def flags_for(conditions: Conditions) -> tuple[str, ...]:
    """For programs. Each has a warning that says the same to people."""
    return ("second_voice",) if conditions.voices[1:] else ()


def _about_voices(voices: Sequence[Voice]) -> str:
    scored, *more = (voice for voice in voices if voice.scored)
    if more:
        return f"There are {len(voices)} voices, scored together. For a mark, score one voice (--speaker)."
    return (
        f"There are {len(voices)} voices. The score is for voice {scored.voice}, which starts at "
        f"{clock(scored.turns[0].start_s)} and speaks for {scored.speech_s:.0f} s. "
        "If that is not the learner, score another voice (--speaker)."
    )
