"""What was really said. Whisper tidies speech, so its English words are checked against the phones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from fluentia.acoustic.activity import PAUSE_S
from fluentia.acoustic.phones.alignment import Aligned, Aligner, Expected
from fluentia.acoustic.phones.goodness import place
from fluentia.acoustic.phones.head import Posteriorgram
from fluentia.acoustic.phones.retries import LeftOver, find_left_overs
from fluentia.acoustic.whisper.encoder import FRAMES_PER_STEP
from fluentia.acoustic.whisper.recogniser import TimedWord, Transcription
from fluentia.acoustic.whisper.word_times import longest_run
from fluentia.audio import Mask
from fluentia.audio.masks import bridge, spans, to_frames
from fluentia.text.inflection import likely_slips
from fluentia.text.lexicon import Sounds
from fluentia.text.passage import written_words
from fluentia.text.pronouncing import ways_to_sound
from fluentia.text.spoken import spoken_words

Listen = Callable[[range], list[TimedWord]]  # the words of some steps, decoded with nothing around them

_FEWEST_INVENTED_WORDS = 3  # a quick speaker swallows one or two
_FEWEST_TO_DECODE = 6  # sounds. Whisper only guesses at fewer
# In nats: what a word that was not written must explain, and what a written one must lose by.
_GAIN_A_SOUND, _SLIP_GAIN, _WRITTEN_LEAD = 1.5, 4.0, 1.5
_CERTAIN = 1000.0
_CLEAR, _FEWEST_KINDS = -0.2, 4  # a phone's log posterior, and how many such phones make speech
_SHORTEST_FILLER_S, _LONGEST_VOWEL_S = 0.3, 0.6


def verbatim(
    transcription: Transcription, heard: Posteriorgram, speech: Mask, listen: Listen
) -> Transcription:
    """`speech` marks the segment's frames. The phones also time the words, better than the decoder does."""
    words, ways = list(transcription.words), ways_of(transcription.words)
    aligner = Aligner(heard)
    if not words and not transcription.fillers and _is_speech(heard, aligner):
        # It is no pause, though on its own it would be nothing to score.
        return replace(transcription, has_words=True, non_speech=1.0)
    if not words or not all(ways):
        return transcription
    aligned = aligner.align(list(map(Expected, ways)))
    invented = _invented(words, aligned)
    found, sounded = [index for index, one in enumerate(aligned) if one], list(filter(None, aligned))
    fillers = [span for span in transcription.fillers if not _is_drawn_out_word(span, sounded, aligner)]
    added: dict[int, list[TimedWord]] = {}
    broken_off = []
    for left_over in find_left_overs(sounded, aligner, heard):
        at = left_over.before
        before = found[at - 1] + 1 if at else 0
        if left_over.is_filler:
            fillers += _filler(left_over, speech)
            continue
        said = added[before] = _words_for(left_over, [words[index] for index in found], heard, listen)
        if left_over.echo and left_over.echo.stop == at:  # the written words were the first try
            steps = range(sounded[at - 2].end if at > 1 else 0, left_over.sounds[0][1])
            words[before - 1 : before] = _with_slip(words[before - 1 : before], steps, aligner)
        elif len(said) > 1:
            added[before] = _with_slip(said, left_over.steps, aligner)
        elif not said and left_over.is_broken_off:
            broken_off.append(left_over)
    said = []
    for index in range(len(words) + 1):
        said += added.get(index, []) + ([] if index in invented else words[index : index + 1])
    return (
        _timed(replace(transcription, words=said, fillers=fillers), broken_off, heard, speech)
        or transcription
    )


def ways_of(words: Sequence[TimedWord]) -> list[tuple[Sounds, ...]]:
    """Empty for a word that has no English sounds."""
    ways: list[tuple[Sounds, ...]] = [() for _ in words]
    for written in written_words([word.text for word in words], "en"):
        earlier = ways[written.token_index] or (b"",)
        ways[written.token_index] = tuple(earlier[0] + way for way in ways_to_sound(written.ways))
    return ways


def _is_speech(heard: Posteriorgram, aligner: Aligner) -> bool:
    """A laugh has few kinds of phone, and music has no clear ones."""
    sounds = aligner.sounds(range(len(heard)))
    clear = [phone for phone, start, end in sounds if heard.log_posteriors[start:end, phone].max() > _CLEAR]
    return len(set(clear)) >= _FEWEST_KINDS and len(clear) > len(sounds) / 2


def _invented(words: Sequence[TimedWord], aligned: Sequence[Aligned | None]) -> set[int]:
    """Those that no sound stands for, if they are many, or are written just before or after once more."""
    texts, invented = [spoken_words(word.text) for word in words], set[int]()

    def is_copy(start: int, end: int) -> bool:
        beside = (texts[max(2 * start - end, 0) : start], texts[end : 2 * end - start])
        return start >= 0 and end <= len(texts) and texts[start:end] in beside

    for is_missing, run in groupby(range(len(words)), lambda index: aligned[index] is None):
        indexes = list(run)
        start, end, is_long = indexes[0], indexes[-1] + 1, len(indexes) >= _FEWEST_INVENTED_WORDS
        if is_missing and len(indexes) < len(words):
            # A small word at the edge of a copy finds some sound to rest on.
            reaches = [(start, end), *([(start - 1, end), (start, end + 1)] if is_long else [])]
            copies = [range(*reach) for reach in reaches if is_copy(*reach)]
            invented.update(copies[0] if copies else indexes if is_long else ())
    return invented if len(invented) < len(words) else set()


def _is_drawn_out_word(filler: tuple[int, int], words: Sequence[Aligned], aligner: Aligner) -> bool:
    """A short held vowel is no "uh" if its last sound belongs to a word that began before it."""
    start, end = (frame // FRAMES_PER_STEP for frame in filler)
    sounds = aligner.sounds(range(start, end - 2))  # the next word's first mark may come early
    if not sounds or filler[1] - filler[0] > to_frames(_LONGEST_VOWEL_S):
        return False
    last, first, _ = sounds[-1]
    begun = (word for word in words if len(word.phones) > 2 and word.spans[1][1] <= start)
    return any(last in word.phones and first < word.end for word in begun)


def _filler(left_over: LeftOver, speech: Mask) -> list[tuple[int, int]]:
    """The run of speech that holds it, if that is long and has no word in it."""
    start, end, vowel = (
        FRAMES_PER_STEP * step
        for step in (left_over.steps.start, left_over.steps.stop, left_over.sounds[0][1])
    )
    return [
        (first, last)
        for first, last in spans(speech)
        if start <= first <= vowel < last <= end and last - first >= to_frames(_SHORTEST_FILLER_S)
    ]


def _words_for(
    left_over: LeftOver, words: Sequence[TimedWord], heard: Posteriorgram, listen: Listen
) -> list[TimedWord]:
    """The words that explain it best, if any do."""
    aligner, count = Aligner(heard, loose=True), len(left_over.sounds)
    options = [(left_over.gain, [words[index] for index in left_over.echo])]

    def consider(candidates: list[TimedWord], least_gain: float) -> None:
        if candidates and all(ways := ways_of(candidates)):
            gain = float(aligner.gains(b"".join(one[0] for one in ways), left_over.steps)[-1])
            options.extend([(gain, candidates)] if gain >= least_gain else [])

    for slip in _slips(words[left_over.before]) if left_over.before < len(words) else ():
        consider([slip], _SLIP_GAIN)
    if count >= _FEWEST_TO_DECODE and not left_over.echo:
        consider(listen(range(left_over.steps.start + 1, left_over.steps.stop - 1)), _GAIN_A_SOUND * count)
    return max(options, key=lambda option: option[0])[1]


def _slips(word: TimedWord) -> list[TimedWord]:
    return [replace(word, text=f"{slip},") for slip in likely_slips(" ".join(spoken_words(word.text)))]


def _with_slip(first_try: list[TimedWord], steps: range, aligner: Aligner) -> list[TimedWord]:
    """Its last word may have been another: Whisper writes "to a" for "to the, to a"."""
    options = [[*first_try[:-1], last] for last in (first_try[-1], *_slips(first_try[-1]))]
    costs = [aligner.search(list(map(Expected, ways_of(option))), steps)[1] for option in options]
    costs[0] -= _WRITTEN_LEAD
    return options[int(np.argmin(costs))]


def _timed(
    transcription: Transcription, broken_off: list[LeftOver], heard: Posteriorgram, speech: Mask
) -> Transcription | None:
    """None if the words cannot all be put on the speech."""
    fillers = np.zeros_like(speech)
    for start, end in transcription.fillers:
        fillers[start:end] = True
    speech = speech & ~fillers
    heard = replace(heard, speech=speech[::FRAMES_PER_STEP][: len(heard)])
    aligner, words = Aligner(heard), transcription.words
    aligned = list(
        filter(None, aligner.align([Expected(ways, certainty=_CERTAIN) for ways in ways_of(words) if ways]))
    )
    if len(aligned) < len(words):
        return None
    placed, unpaused = place(aligned, aligner, heard), bridge(speech, under=to_frames(PAUSE_S))
    timed = []
    for word, (start, end) in zip(words, (FRAMES_PER_STEP * placed.word_spans).tolist(), strict=True):
        if not speech[start:end].any():
            return None
        first, last = longest_run(speech, unpaused, start + int(speech[start:end].argmax()), end)
        timed.append(replace(word, start=first, end=last))
    fragments = filter(None, (placed.span_of(one.sounds) for one in broken_off))
    in_frames = [(FRAMES_PER_STEP * start, FRAMES_PER_STEP * end) for start, end in fragments]
    return replace(transcription, words=timed, fillers=spans(fillers), fragments=in_frames)
