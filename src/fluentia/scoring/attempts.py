"""Find a prompt's words in the sounds of a reading, and gather what is known of each attempt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from fluentia.acoustic.phones.alignment import Aligned, Aligner, Expected
from fluentia.acoustic.phones.goodness import Placed, Steps, place
from fluentia.acoustic.phones.head import Posteriorgram
from fluentia.acoustic.phones.scorer import Evidence
from fluentia.audio import Floats
from fluentia.features.timeline import Word
from fluentia.text.lexicon import Sounds, common_words
from fluentia.text.passage import WrittenWord, written_words
from fluentia.text.pronouncing import is_listed, ways_to_sound
from fluentia.text.reading import PromptWord, Reading
from fluentia.text.spoken import spoken_words

_SLACK_S = {"correct": 0.5, "misread": 2.0}  # around the word that the recogniser wrote for it
# In nats, for a word and for each of its phones. One that the recogniser missed must sound more like itself.
_CERTAINTY = {"correct": (10.0, 1.0), "misread": (2.0, 0.0), "omitted": (0.0, -1.0)}
_EDGE_WORDS = 8  # of a long omission. The recogniser may have lost these, but not all that lie between
_SENTENCE_WORDS = 10  # few of the sentences that the experts scored have more


@dataclass(frozen=True)
class Attempts:
    indexes: list[int]  # of the prompt's words that were attempted
    missing: set[int]  # those that were looked for in vain
    listed: list[bool]  # whether the lexicon has each of those
    aligner: Aligner
    aligned: list[Aligned]
    placed: Placed
    evidence: Evidence


def find_attempts(
    prompt: str, reading: Reading, said: Sequence[Word], heard: Posteriorgram
) -> Attempts | None:
    """`reading` is the comparison by spelling. None if no word was found."""
    written = written_words(prompt.split(), "en")
    ways = {index: ways_to_sound(written[index].ways) for index in _candidates(reading.alignment)}
    ways = {index: sounds for index, sounds in ways.items() if sounds}
    compared = [reading.alignment[index] for index in ways]
    expected = [
        Expected(sounds, steps, float(np.dot(_CERTAINTY[word.status], (1, len(sounds[0])))))
        for sounds, word, steps in zip(ways.values(), compared, _ranges(compared, said, heard), strict=True)
    ]
    aligner = Aligner(heard)
    found = {index: one for index, one in zip(ways, aligner.align(expected), strict=True) if one}
    if not found:
        return None
    aligned, listed = list(found.values()), [is_listed(written[index].ways) for index in found]
    by_word = []
    for at, index in enumerate(found):
        reach = range(
            aligned[at - 1].end if at else 0, aligned[at + 1].start if at + 1 < len(aligned) else len(heard)
        )
        compared_word = reading.alignment[index]
        if not listed[at]:
            aligned[at], compared_word = (
                _as_said(aligned[at], aligner, reach),
                replace(compared_word, status="correct"),
            )
        by_word.append(_word_cues(written[index], compared_word, said, aligned[at], aligner, reach))
    placed = place(aligned, aligner, heard)
    return Attempts(
        list(found),
        ways.keys() - found.keys(),
        listed,
        aligner,
        aligned,
        placed,
        _evidence(placed, np.array(by_word), heard),
    )


def _candidates(words: Sequence[PromptWord]) -> list[int]:
    kept = []
    for omitted, run in groupby(range(len(words)), lambda index: words[index].status == "omitted"):
        indexes = list(run)
        kept += sorted({*indexes[:_EDGE_WORDS], *indexes[-_EDGE_WORDS:]}) if omitted else indexes
    return kept


def _ranges(words: Sequence[PromptWord], said: Sequence[Word], heard: Posteriorgram) -> list[range]:
    """Near its written word, or else between its neighbours. So a long reading is quick to search."""
    limits = np.array([(-np.inf, np.inf)] * len(words)).reshape(-1, 2)
    for limit, word in zip(limits, words, strict=True):
        if word.heard_index is not None and word.last_heard_index is not None:
            slack_s = _SLACK_S[word.status]
            limit[:] = said[word.heard_index].start_s - slack_s, said[word.last_heard_index].end_s + slack_s
    starts = np.searchsorted(heard.times_s, np.maximum.accumulate(limits[:, 0]))
    stops = np.searchsorted(heard.times_s, np.minimum.accumulate(limits[::-1, 1])[::-1])
    return list(map(range, starts.tolist(), stops.tolist()))


def _as_said(guess: Aligned, aligner: Aligner, reach: range) -> Aligned:
    """Nobody here knows how the word should sound, so whatever was said for it is right."""
    sounds = aligner.sounds(reach)
    if len(sounds) > 2 * len(guess.phones):
        sounds = aligner.sounds(range(guess.start, guess.end))
    return (
        Aligned(bytes(one[0] for one in sounds), tuple(one[1:] for one in sounds), 0.0) if sounds else guess
    )


def _word_cues(
    word: WrittenWord,
    compared: PromptWord,
    said: Sequence[Word],
    aligned: Aligned,
    aligner: Aligner,
    reach: range,
) -> list[float]:
    """How it fits, what the recogniser made of it, and how usual a word it is."""
    is_written = compared.heard_index is not None and compared.last_heard_index is not None
    written = said[compared.heard_index : (compared.last_heard_index or 0) + 1] if is_written else []
    confidence = min((one.confidence for one in written), default=0.0)
    is_same = compared.status == "correct"
    likeness, rival_gain, rival_cost = float(is_same), 0.0, 0.0
    if not is_same and (
        rival := ways_to_sound([[part for one in written for part in spoken_words(one.text)]])
    ):
        own_cost, rival_cost = (
            aligner.search([Expected(ways)], reach)[1] for ways in ((aligned.phones,), rival)
        )
        likeness, rival_gain = _likeness(aligned.phones, rival[0]), own_cost - rival_cost
    return [
        *(is_same, is_written, likeness, confidence * is_same, confidence * (not is_same)),
        *np.arcsinh([rival_gain, rival_cost, aligned.cost]),
        np.log10(common_words().get(word.spoken[0], 0) + 1e-7),
    ]


def _likeness(first: Sounds, second: Sounds) -> float:
    return 2 * len(set(first) & set(second)) / (len(set(first)) + len(set(second)))


def _evidence(placed: Placed, by_word: Floats, heard: Posteriorgram) -> Evidence:
    """It holds no pauses: they are fluency's concern, and a paragraph has more of them than a sentence."""
    firsts, lengths = placed.firsts[:-1], np.diff(placed.firsts)
    starts, ends = placed.word_spans.T
    sentence_count = -(-len(firsts) // _SENTENCE_WORDS)
    sentences = np.arange(sentence_count + 1) * len(firsts) // sentence_count
    impressions = np.cumsum(
        np.pad(heard.impressions * heard.speech[:, None], [(1, 0), (0, 0)]), axis=0, dtype=float
    )
    spoken = np.r_[0, np.cumsum(heard.speech)]

    def mean_impressions(start: Steps, end: Steps) -> Floats:
        return np.asarray(
            (impressions[end] - impressions[start]) / (spoken[end] - spoken[start]).clip(1)[:, None]
        )

    left_over = np.bincount(
        np.searchsorted(starts, [sound[1] for sound in placed.unaccounted]), minlength=len(firsts) + 1
    )
    of_sentences = mean_impressions(starts[sentences[:-1]], ends[sentences[1:] - 1])
    of_words = np.c_[
        by_word,
        np.log(lengths),
        mean_impressions(starts, ends),
        left_over[:-1].clip(0, 4),
        left_over[1:].clip(0, 4),
        np.repeat(of_sentences, np.diff(sentences), axis=0),
    ]
    rows = np.arange(len(placed.phones))
    cues = np.c_[
        placed.cues,
        mean_impressions(placed.starts, placed.ends)[:, -1],
        np.isin(rows, firsts),
        np.isin(rows + 1, placed.firsts),
        np.repeat(of_words, lengths, axis=0),
    ]
    return Evidence(placed.phones, placed.rivals, cues.astype(np.float32), firsts, sentences[:-1])
