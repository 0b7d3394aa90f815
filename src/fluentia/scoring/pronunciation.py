"""Judge an English reading by its sounds, where the comparison of spellings could only guess."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fluentia.acoustic.phones.goodness import CUES
from fluentia.acoustic.phones.head import Posteriorgram
from fluentia.acoustic.phones.model import load_phone_model
from fluentia.acoustic.phones.retries import find_left_overs
from fluentia.acoustic.phones.scorer import PhoneScores
from fluentia.acoustic.whisper.encoder import STEP_S
from fluentia.core.files import StrPath
from fluentia.features.timeline import Repair, Timeline, Word
from fluentia.scoring.assessment import Pronunciation, ScoredPhone, ScoredWord
from fluentia.scoring.attempts import Attempts, find_attempts
from fluentia.text.lexicon import PHONEMES
from fluentia.text.pronouncing import ways_to_sound
from fluentia.text.reading import ExtraWord, PromptWord, Reading, compare_reading, revised
from fluentia.text.spoken import spoken_words

_ON_SCRIPT = 0.5  # of `sound_match`
_FOUND = -3.0  # a phone's log posterior
_SURE_SHARE, _SURE_MARGIN, _DOUBTFUL_PHONE = 0.85, -3.0, 1.3  # before another sound is named
_NEAR_S = 0.1
_RETRY_EVIDENCE = 5.5  # sounds and nats. The transcript has had its chance at the fainter ones


@dataclass(frozen=True)
class Judged:
    reading: Reading
    pronunciation: Pronunciation | None = None
    fluency: float | None = None  # from 0 to 10, as far as the sounds of this prompt show it
    retries: tuple[Repair, ...] = ()  # that only the sounds show


def compare_spellings(prompt: str, timeline: Timeline) -> Reading:
    said = [word.text for word in timeline.words]
    return compare_reading(prompt, said, duration_s=timeline.duration_s, language=timeline.language)


def judge_reading(
    prompt: str,
    reading: Reading,
    timeline: Timeline,
    heard: Posteriorgram | None,
    folder: StrPath | None = None,
) -> Judged:
    """`reading` compares the spellings. It stands if there are no sounds, or if they are off-script too."""
    if heard is None:
        return Judged(reading)
    model, attempts = load_phone_model(folder), find_attempts(prompt, reading, timeline.words, heard)
    if attempts is None or (reading.off_script and sound_match(attempts) < _ON_SCRIPT):
        return Judged(reading)
    scores = model.scorer.score(attempts.evidence)
    words = [ScoredWord(word.text, 0.0) for word in reading.alignment]
    alignment = list(reading.alignment)
    for place, index in enumerate(attempts.indexes):
        word = _scored_word(alignment[index].text, place, attempts, scores, heard)
        if not word.phones or _only_spelling_can_tell(index, reading.alignment, timeline.words):
            word = replace(word, score=max(word.score, model.misread_below))
        words[index] = word
        alignment[index] = _with_verdict(alignment[index], word, model.misread_below, timeline.words)
    extras = list(reading.extra_words)
    for index, compared in enumerate(alignment):
        if index in attempts.missing and compared.heard_index is not None:
            alignment[index] = PromptWord(compared.text, "omitted", None, None)
            extras.append(
                ExtraWord(timeline.words[compared.heard_index].text, "inserted", compared.heard_index)
            )
        elif compared.status != "omitted" and words[index].start_s is None:
            words[index] = _unjudged(compared, timeline.words, scores)
    extras = [extra for extra in extras if _was_said(extra, timeline.words, attempts, heard)]
    extras.sort(key=lambda extra: extra.heard_index)
    lengths = np.diff(attempts.evidence.sentence_firsts, append=len(attempts.indexes))
    accuracy, fluency = np.average(scores.sentences, axis=0, weights=lengths).tolist()
    return Judged(
        revised(reading, alignment, extras, duration_s=timeline.duration_s),
        Pronunciation(round(accuracy, 2), tuple(words)),
        fluency,
        tuple(retries_among(attempts, heard)),
    )


def _with_verdict(
    compared: PromptWord, word: ScoredWord, misread_below: float, said: Sequence[Word]
) -> PromptWord:
    """Every word that was read points into the transcript: if none was written for it, to the nearest."""
    if compared.heard_index is None:
        nearest = int(
            np.argmax([min(one.end_s, word.end_s or 0) - max(one.start_s, word.start_s or 0) for one in said])
        )
        compared = replace(compared, heard_index=nearest, last_heard_index=nearest)
    return replace(compared, status="misread" if word.score < misread_below else "correct")


def sound_match(attempts: Attempts) -> float:
    """From 0 to 1: how much of what was heard, and of what was looked for, are the same phones."""
    placed = attempts.placed
    found = np.count_nonzero(placed.cues[:, CUES.index("posterior")] > _FOUND)
    heard_count = placed.cues[:, CUES.index("added")].sum() + len(placed.unaccounted)
    return float(found / max(float(heard_count), len(placed.phones)))


def retries_among(attempts: Attempts, heard: Posteriorgram) -> Iterator[Repair]:
    """The prompt finds some that a garbled transcript hides."""
    words = attempts.placed.word_spans
    for left_over in find_left_overs(attempts.aligned, attempts.aligner, heard):
        echo, span = left_over.echo, attempts.placed.span_of(left_over.sounds)
        if echo and echo.start < left_over.before:  # these sounds were the second try
            span = words[echo.start, 0], words[echo[-1], 1]
        if (
            span
            and (echo or left_over.is_broken_off)
            and len(left_over.sounds) + left_over.gain >= _RETRY_EVIDENCE
        ):
            yield Repair(*_times_s(*span, heard), "repetition" if echo else "false_start")


def _times_s(start: int, end: int, heard: Posteriorgram) -> tuple[float, float]:
    first_s, last_s = (
        heard.times_s[[start, end - 1]].clip(0).tolist()
    )  # a margin may lie before the recording
    return round(first_s, 2), round(last_s + STEP_S, 2)


def _scored_word(
    text: str, place: int, attempts: Attempts, scores: PhoneScores, heard: Posteriorgram
) -> ScoredWord:
    rows = range(*attempts.placed.firsts[place : place + 2])
    phones = tuple(_scored_phones(rows, attempts, scores, heard))
    score = round(float(scores.words[place]), 2)
    return ScoredWord(
        text, score, phones[0].start_s, phones[-1].end_s, phones if attempts.listed[place] else ()
    )


def _scored_phones(
    rows: range, attempts: Attempts, scores: PhoneScores, heard: Posteriorgram
) -> Iterator[ScoredPhone]:
    placed = attempts.placed
    for row in rows:
        cues, score = dict(zip(CUES, placed.cues[row], strict=True)), float(scores.phones[row])
        is_another = (
            score < _DOUBTFUL_PHONE
            and cues["share"] < _SURE_MARGIN
            and placed.rival_shares[row] * np.exp(cues["presence"]) > _SURE_SHARE
            # A sound that is missing is forced onto the edge of its neighbour.
            and placed.rivals[row] not in placed.phones[max(row - 1, 0) : row + 2]
        )
        yield ScoredPhone(
            *_times_s(placed.starts[row], placed.ends[row], heard),
            PHONEMES[placed.phones[row]],
            round(score, 2),
            PHONEMES[placed.rivals[row]] if is_another else None,
        )


def _only_spelling_can_tell(index: int, words: Sequence[PromptWord], said: Sequence[Word]) -> bool:
    """It was written rightly, but may have had a form that was not looked for: "don't" for "do not"."""
    word, beside = words[index], (*words[max(index - 1, 0) : index], *words[index + 1 : index + 2])
    if word.status != "correct" or word.heard_index is None:
        return False
    is_joined = any(one.heard_index == word.heard_index for one in beside) and not _has_digit(
        said[word.heard_index].text
    )
    is_split = word.heard_index != word.last_heard_index and "'" in "".join(spoken_words(word.text))
    return is_joined or is_split or _has_digit(word.text)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _unjudged(word: PromptWord, said: Sequence[Word], scores: PhoneScores) -> ScoredWord:
    """One with no sounds to look for, as in another script. It is taken to be like the rest."""
    first, last = said[word.heard_index or 0], said[word.last_heard_index or 0]
    return ScoredWord(word.text, round(float(scores.words.mean()), 2), first.start_s, last.end_s)


def _was_said(extra: ExtraWord, said: Sequence[Word], attempts: Attempts, heard: Posteriorgram) -> bool:
    """The recogniser often spells one word of the prompt as two. Then no sounds are left for the second."""
    word = said[extra.heard_index]
    start, end = heard.step_at(word.start_s - _NEAR_S), heard.step_at(word.end_s + _NEAR_S)
    left_over = sum(first < end and start < last for _, first, last in attempts.placed.unaccounted)
    expected = min(map(len, ways_to_sound([spoken_words(extra.text)])), default=0)
    return extra.status == "repeated" or left_over >= min(expected / 2, 3)
