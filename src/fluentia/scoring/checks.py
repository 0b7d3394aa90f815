"""Is it a real attempt, and can its score be trusted? Pure functions of a timeline and its conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fluentia.core.wording import clock, counted, listing
from fluentia.features.level import answer_s
from fluentia.features.measures import measure
from fluentia.features.timeline import Span, Timeline
from fluentia.scoring.voices import Voice
from fluentia.text.one_script import can_read_kanji
from fluentia.text.reading import Reading
from fluentia.text.repetitions import LOOP_NOVELTY, novelty
from fluentia.text.spoken import spoken_words

_CLIPPED_SHARE = 0.02  # of the time spent speaking
_NOISY_SNR_DB = 12
_FEW_SYLLABLES = 4
_LITTLE_SPEECH_S = 1.0
_OTHER_SOUND_S = 1.0
_UNSURE_CONFIDENCE = 0.45
_INCOMPLETE = 0.6
_FEW_WORDS, _FEW_WORDS_SYLLABLES = 10, 12  # under this, one sentence says little about the speaker
_LONG_SILENCE_S = 7
_FEWEST_LOOPED_WORDS = 8
_LOOP_MEAN_NOVELTY = 0.44  # where the sound and the letters agree, this is enough
_PROMPTED_NOVELTY = 0.6  # of the prompt's own: a song's refrain is no loop
_WIDENING, _MOST_WIDENING = 2.0, 4.0


@dataclass(frozen=True)
class Conditions:
    """What a timeline cannot show: the state of the recording, the task, and the model's language."""

    model_language: str
    snr_db: float
    other_sound_s: float = 0
    clipped_s: float = 0
    damaged: bool = False
    voices: Sequence[Voice] = ()
    may_hide_a_voice: bool = False
    prompt: str | None = None
    listened_s: float = 0  # the recording, or the part of it that was asked for
    min_speech_s: float = 0
    other_language: Sequence[Span] = ()
    sound_novelty: float | None = None


def interval_widening(timeline: Timeline, conditions: Conditions) -> float:
    """For a recording unlike any that the interval was calibrated on."""
    unlike = timeline.language != conditions.model_language or conditions.snr_db < _NOISY_SNR_DB
    return max(_WIDENING if unlike else 1.0, min(_LITTLE_SPEECH_S / timeline.speech_s, _MOST_WIDENING))


def warnings_for(
    timeline: Timeline, conditions: Conditions, reading: Reading | None, flags: Sequence[str] = ()
) -> Iterator[str]:
    features, language, speech_s = measure(timeline), timeline.language, timeline.speech_s
    yield from _about_the_attempt(timeline, conditions, flags)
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


def flags_for(timeline: Timeline, conditions: Conditions, reading: Reading | None) -> tuple[str, ...]:
    """For programs. Each has a warning that says the same to people."""
    found = {
        "second_voice": bool(conditions.voices[1:]),
        "too_short": round(answer_s(timeline), 1) < conditions.min_speech_s,
        "repeated_content": _is_loop(timeline, conditions),
        "off_script": bool(reading and reading.off_script),
    }
    return tuple(flag for flag, applies in found.items() if applies)


def has_few_words(timeline: Timeline) -> bool:
    if timeline.transcribed:
        return len(_spoken(timeline)) < _FEW_WORDS
    return len(timeline.nuclei_s) < _FEW_WORDS_SYLLABLES


def _is_loop(timeline: Timeline, conditions: Conditions) -> bool:
    words = _spoken(timeline)
    spelt = novelty("".join(words)) if len(words) >= _FEWEST_LOOPED_WORDS else None
    shares = [share for share in (spelt, conditions.sound_novelty) if share is not None]
    if not shares or (min(shares) >= LOOP_NOVELTY and sum(shares) / len(shares) >= _LOOP_MEAN_NOVELTY):
        return False
    return conditions.prompt is None or min(shares) < _PROMPTED_NOVELTY * novelty(conditions.prompt)


def _spoken(timeline: Timeline) -> list[str]:
    return [part for word in timeline.words for part in spoken_words(word.text, timeline.language)]


def _about_the_attempt(timeline: Timeline, conditions: Conditions, flags: Sequence[str]) -> Iterator[str]:
    if "repeated_content" in flags:
        yield "The answer is mostly one phrase, repeated, so the score says little about the speaker."
    if "too_short" in flags:
        yield (
            f"The answer is too short: it has {answer_s(timeline):.1f} s of speech, and the task asks for "
            f"{conditions.min_speech_s:g} s."
        )
    others_s = sum(turn.duration_s for voice in conditions.voices if not voice.scored for turn in voice.turns)
    silence_s = conditions.listened_s - timeline.duration_s - others_s
    if conditions.prompt is None and has_few_words(timeline) and silence_s >= _LONG_SILENCE_S:
        said = counted(len(_spoken(timeline)), "word") if timeline.transcribed else "a few words"
        yield (
            f"The answer has only {said}, with {silence_s:.0f} s of silence before and after. "
            "The score is for the words alone, and does not count that silence."
        )
    if parts := [f"{clock(part.start_s)} to {clock(part.end_s)}" for part in conditions.other_language]:
        yield (
            f"Part of the answer may not be in the task's language: {listing(parts, limit=4)}. "
            "It was scored with the rest, so listen to it."
        )


def _about_voices(voices: Sequence[Voice]) -> str:
    scored, *more = (voice for voice in voices if voice.scored)
    if more:
        return f"There are {len(voices)} voices, scored together. For a mark, score one voice (--speaker)."
    return (
        f"There are {len(voices)} voices. The score is for voice {scored.voice}, which starts at "
        f"{clock(scored.turns[0].start_s)} and speaks for {scored.speech_s:.0f} s. "
        "If that is not the learner, score another voice (--speaker)."
    )
