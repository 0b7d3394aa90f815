"""Which pauses fall between clauses or sentences, by the recogniser, the punctuator and their length."""

import re
from dataclasses import replace

import numpy as np

from fluentia.audio import Floats
from fluentia.features.timeline import Timeline, Word
from fluentia.text.reading import is_abbreviation, is_title

_SENTENCE_END = re.compile(r"(?:[?!。？！؟।]|(?<!\.)\.)[\"'”’»)\]]*$")  # noqa: RUF001
_CLAUSE_END = re.compile(r"[,;:，、；،][\"'”’»)\]]*$")  # noqa: RUF001
_NUMBER = re.compile(r"\d\.$")

# After a logistic regression on the pauses within and between training speakers' joined sentences. The
# punctuator counts for more than it did there, and the length for less: those transcripts are poor, and the
# pauses between sentences were made.
_PUNCTUATOR, _SENTENCE_MARK, _CLAUSE_MARK, _LOG_LENGTH, _BIAS = 0.4, 2.5, 1.2, 0.7, -0.6


def with_boundaries(timeline: Timeline, marks: Floats | None) -> Timeline:
    """Set each pause's position, and the sentence ends before pauses.

    `marks` has the punctuator's probabilities for each word: no mark, a comma, a period, a question mark.
    With none, pauses get no position, and sentences end where the recogniser says.
    """
    if marks is None:
        return replace(timeline, sentence_ends=frozenset(filter(_ends_sentence, timeline.words)))
    clause_ends, sentence_ends = {}, set()
    for pause, before in zip(timeline.pauses, timeline.words_before_pauses(), strict=True):
        if before < 0:
            continue
        word = timeline.words[before]
        clause_ends[before] = boundary_odds(word, marks[before], pause.duration_s) > 0 and not is_title(
            word.text
        )
        if clause_ends[before] and (_ends_sentence(word) or marks[before, 2:].sum() > 0.5):
            sentence_ends.add(word)
    return replace(timeline.with_positions(clause_ends), sentence_ends=frozenset(sentence_ends))


def with_positions_from_marks(timeline: Timeline) -> Timeline:
    """For English pauses that have no position yet: the marks in the transcript alone decide."""
    if timeline.language != "en" or not timeline.transcribed:
        return timeline
    placed = zip(timeline.pauses, timeline.words_before_pauses(), strict=True)
    before = {at: timeline.words[at] for pause, at in placed if pause.position is None and at >= 0}
    ends = {at: _ends_sentence(word) or bool(_CLAUSE_END.search(word.text)) for at, word in before.items()}
    sentence_ends = timeline.sentence_ends.union(filter(_ends_sentence, before.values()))
    return replace(timeline.with_positions(ends), sentence_ends=sentence_ends)


def boundary_odds(word: Word, marks: Floats, pause_s: float) -> float:
    """As a logit. The recogniser writes a period at most long pauses, so it cannot decide alone."""
    any_mark = float(np.clip(1 - marks[0], 0.002, 0.998))
    return float(
        _PUNCTUATOR * np.log(any_mark / (1 - any_mark))
        + _SENTENCE_MARK * _ends_sentence(word)
        + _CLAUSE_MARK * bool(_CLAUSE_END.search(word.text))
        + _LOG_LENGTH * np.log(pause_s)
        + _BIAS
    )


def _ends_sentence(word: Word) -> bool:
    """The full stop of "Mr.", "U.S." or "3." is no evidence."""
    return bool(
        _SENTENCE_END.search(word.text) and not is_abbreviation(word.text) and not _NUMBER.search(word.text)
    )
