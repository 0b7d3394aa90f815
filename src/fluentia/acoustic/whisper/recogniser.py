"""Words and fillers, placed on the speech of one segment."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from fluentia.acoustic.whisper.decoder import Decodes, Decoding
from fluentia.acoustic.whisper.encoder import FRAMES_PER_STEP, Encoding
from fluentia.acoustic.whisper.word_times import WordToPlace, place_words
from fluentia.audio import FRAME_S, Mask
from fluentia.audio.masks import spans, to_frames
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES, filler_words
from fluentia.text.spoken import spoken_words
from fluentia.text.syllables import count_syllables

NON_SPEECH_LIMIT = 0.5  # learners stay under 0.4; music, noise and tones lie over 0.6
_CLOSING_MARKS = frozenset({"?", "!", ":", ";", "%", "€", "»", "...", "-", "--", "–"})
_MOST_TOKENS_A_CHARACTER = 8
_TOKENS_OF_A_LAUGH = 3
_LAUGH = re.compile(r"a?(?:ha){2,}h?|(?:he){2,}h?|(?:ho){2,}|(?:hi){3,}|(?:h[aeu]h){2,}|hah?")
_ALL_HELD = 0.95  # of the speech: a drawn-out "uh" or a hum

_LEAST_PROBABILITY = 0.002
_LEAST_EVIDENCE = 1.5e-4  # probability × seconds³: the longer the vowel, the less it takes
_LONGER_THAN_ANY_WORDS_S = 1.1
_AFTER_S = 0.4
_BEFORE_S = 0.1


@dataclass(frozen=True)
class TimedWord:
    text: str
    start: int  # frames of the segment
    end: int
    confidence: float


@dataclass(frozen=True)
class Transcription:
    words: list[TimedWord]
    fillers: list[tuple[int, int]]
    syllables: int
    non_speech: float  # Whisper's probability of that; past the limit, nothing is written
    looped: bool  # the decoder went round in circles, so words may be missing
    has_words: bool
    skipped_s: float = 0  # the longest run of speech that no token was taken from
    fragments: list[tuple[int, int]] = field(default_factory=list)  # the starts of words that were broken off
    languages: Mapping[str, float] = field(default_factory=dict)  # from a multilingual Whisper


@dataclass
class _WrittenWord:
    text: str = ""
    rows: list[int] = field(default_factory=list)  # the positions of its tokens
    spelling: list[int] = field(default_factory=list)  # those that are not punctuation


class Recogniser:
    def __init__(self, decoder: Decodes) -> None:
        self._decoder = decoder
        self._language = decoder.vocabulary.language

    def decode(self, encoding: Encoding, budget: int | None = None) -> Decoding:
        """By default, as many tokens as so much audio can hold."""
        most = self._decoder.vocabulary.budget(encoding.steps)
        return self._decoder.decode(encoding, most if budget is None else budget)

    def decode_together(self, encodings: Sequence[Encoding]) -> list[Decoding]:
        budgets = [self._decoder.vocabulary.budget(encoding.steps) for encoding in encodings]
        return self._decoder.decode_together(encodings, budgets)

    def text_of(self, decoding: Decoding) -> str:
        return str(self._decoder.vocabulary.tokenizer.decode(decoding.tokens))

    def detect_words(
        self, encoding: Encoding, speech: Mask, held: Mask, *, known_speech: bool
    ) -> Transcription:
        """Whether there are words, at the cost of one token at most. None is written."""
        non_speech = 0.0 if known_speech else self._decoder.decode(encoding, 0).non_speech
        has_words = non_speech <= NON_SPEECH_LIMIT and held[speech].mean() < _ALL_HELD
        return Transcription([], [], 0, non_speech, looped=False, has_words=bool(has_words))

    def non_speech(self, encoding: Encoding) -> float:
        """The probability that one short sound holds no word. Whisper often spells out a laugh."""
        decoding = self._decoder.decode(encoding, _TOKENS_OF_A_LAUGH)
        return 1.0 if is_laughter(self.text_of(decoding)) else decoding.non_speech

    def transcribe(
        self, decoding: Decoding, speech: Mask, held: Mask, *, whole_numbers: bool = False
    ) -> Transcription:
        """`speech` and `held` (vowels) mark the frames that were encoded."""
        if decoding.non_speech > NON_SPEECH_LIMIT:
            return Transcription([], [], 0, decoding.non_speech, looped=False, has_words=False)
        if not decoding.finished:
            decoding = decoding.first(before_loop(decoding.tokens))
        fillers = find_fillers(decoding, speech, held)
        written = list(self._group(decoding.tokens))
        if fillers.any():  # the signal has placed them already
            written = [word for word in written if not self._is_filler(word.text)]
        for number in (word for word in written if whole_numbers and re.search(r"[\d$€£%]", word.text)):
            # The decoder is still on "dollars" when it chooses the token after "$27,000".
            number.rows.append(min(number.rows[-1] + 1, len(decoding.tokens)))
        words = []
        for word in self._place(written, decoding, speech & ~fillers):
            if self._is_filler(word.text):
                fillers[word.start : word.end] = True
            else:
                words.append(word)
        syllables = sum(self._syllables(word.text) for word in words)
        return Transcription(
            words,
            spans(fillers),
            syllables,
            decoding.non_speech,
            looped=not decoding.finished,
            has_words=bool(words),
            skipped_s=_longest_skip(decoding, speech & ~fillers) * FRAME_S,
            languages=decoding.languages,
        )

    def _group(self, tokens: list[int]) -> Iterator[_WrittenWord]:
        word, pending = _WrittenWord(), list[int]()
        for position in range(len(tokens)):
            pending.append(position)
            piece = self._decoder.vocabulary.tokenizer.decode([tokens[index] for index in pending])
            if "\ufffd" in piece and len(pending) < _MOST_TOKENS_A_CHARACTER:
                continue  # a character's bytes are spread over several tokens
            spells = any(character.isalnum() for character in piece)
            if self._language in WRITTEN_WITHOUT_SPACES:
                opens = spells
            else:  # French puts a space before some marks
                opens = piece.startswith(" ") and piece.strip() not in _CLOSING_MARKS
            if word.spelling and opens:
                yield word
                word = _WrittenWord()
            word.text = (word.text + piece.replace("\ufffd", "")).strip()
            word.rows += pending
            word.spelling += pending if spells else []
            pending = []
        if word.spelling:
            word.rows.append(len(tokens))  # the choice to stop listens to the last word's end
            yield word

    def _place(self, written: list[_WrittenWord], decoding: Decoding, speech: Mask) -> list[TimedWord]:
        to_place = [
            WordToPlace(word.rows, self._syllables(word.text), ends_clause=not word.text[-1].isalnum())
            for word in written
        ]
        placed = place_words(to_place, decoding.attention, speech)
        return [
            TimedWord(word.text, start, end, float(np.exp(decoding.log_probabilities[word.spelling]).mean()))
            for word, (start, end) in zip(written, placed, strict=False)
        ]

    def _syllables(self, text: str) -> int:
        return sum(count_syllables(word, self._language) for word in spoken_words(text, self._language)) or 1

    def _is_filler(self, text: str) -> bool:
        return text.lower().strip(".,!?…- ") in filler_words(self._language)


def _longest_skip(decoding: Decoding, speech: Mask) -> int:
    """In frames of speech, between the places that the tokens attended to most."""
    peaks = np.sort(decoding.attention[:, :-1].mean(axis=0).argmax(axis=1)) * FRAMES_PER_STEP
    spoken = np.r_[0, np.cumsum(speech)]
    return int(np.diff(np.r_[0, spoken[peaks.clip(0, len(speech))], spoken[-1]]).max())


def laughter_in(words: list[TimedWord], language: str) -> list[TimedWord]:
    """A lone "ha" is a word in other languages than English."""
    laughs = []
    for is_laugh, run in groupby(words, lambda word: is_laughter(word.text)):
        alike = list(run)
        if is_laugh and (language == "en" or sum(len(word.text.strip(".,!?")) for word in alike) > 3):
            laughs += alike
    return laughs


def is_laughter(text: str) -> bool:
    letters = re.sub(r"\W", "", text.lower())
    return bool(_LAUGH.fullmatch(letters)) and not re.fullmatch(r"\W*he\W+he\b.*", text.lower())


def before_loop(tokens: list[int]) -> int:
    """How many tokens to keep of a text that ends by going round and round: up to the first turn's end."""
    keep = len(tokens)
    for period in range(1, len(tokens) // 2 + 1):
        start = len(tokens) - period
        while start > 0 and tokens[start - 1] == tokens[start - 1 + period]:
            start -= 1
        if len(tokens) - start >= 2 * period:
            keep = min(keep, start + period)
    return keep


def find_fillers(decoding: Decoding, speech: Mask, held: Mask) -> Mask:
    """A held vowel is a filler, and not a slow word, if the decoder was tempted to write one there.

    Whisper seldom writes "uh", but where it hears one the probability rises from under 0.001 to a few in 100.
    """
    fillers = np.zeros_like(held)
    for start, end in spans(held):
        fillers[start:end] = end - start >= to_frames(_LONGER_THAN_ANY_WORDS_S)
    tempted = np.flatnonzero(decoding.filler_probabilities > _LEAST_PROBABILITY)
    if not len(tempted) or not held.any():
        return fillers
    tokens = [WordToPlace([row], 1, ends_clause=False) for row in range(len(decoding.filler_probabilities))]
    placed = place_words(tokens, decoding.attention, speech)
    for token in tempted[tempted < len(placed)]:
        after_previous = placed[token - 1][1] if token else 0
        earliest, latest = after_previous - to_frames(_BEFORE_S), placed[token][0] + to_frames(_AFTER_S)
        near = [(start, end) for start, end in spans(held) if end > earliest and start < latest]
        start, end = max(near, key=lambda span: span[1] - span[0], default=(0, 0))
        if decoding.filler_probabilities[token] * ((end - start) * FRAME_S) ** 3 > _LEAST_EVIDENCE:
            fillers[start:end] = True
    return fillers
