"""Feedback in words that a B1 learner can read: one thing that went well, and at most two to work on.

Each has its place in the recording. A free answer is compared with the next level's norms, and any other
with the fluent speakers of the model's corpus.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from fluentia.core.wording import clock, counted
from fluentia.features.level import Level, counted_pauses
from fluentia.features.measures import hesitations_s
from fluentia.features.study_measures import pruned_words, syllables_of
from fluentia.features.timeline import Pause, Span, Timeline, Word
from fluentia.text.reading import Reading

COMPARED_FEATURES = (
    "hesitation_ratio",
    "mid_clause_pauses_per_min",
    "articulation_rate",
    "mean_length_of_run",
    "repetitions_per_min",
    "fillers_per_min",
    "recogniser_confidence",
)
_MOST_FAULTS, _MOST_TIMES, _MOST_QUOTED_WORDS = 2, 3, 9
_PHRASE_WORDS = 6
_SURE_WORD = 0.75  # the recogniser's confidence. A learner must not be told to practise what it misheard
_OPENING_WORDS = ("a", "an", "the", "my", "of", "to", "in", "with", "and", "but", "because", "i")
_LEAST_HESITATION_RATIO = 0.08
_LEAST_RATE_PER_MIN = 2  # one slip in a long reading is worth no remark
_LEAST_FREE_RATE_PER_MIN = 8  # fillers and repeats are a part of anyone's free speech


@dataclass(frozen=True)
class Feedback:
    feature: str
    value: float
    fluent_value: float  # the median of the fluent speakers, or the norm of the level in the message
    message: str
    times: tuple[Span, ...] = ()


class Coach:
    """`fluent_ranges` holds each feature's 10th, 50th and 90th percentile among fluent speakers."""

    def __init__(
        self,
        timeline: Timeline,
        features: Mapping[str, float],
        fluent_ranges: Mapping[str, Sequence[float]],
        level: Level | None = None,
        reading: Reading | None = None,
    ) -> None:
        self._misread: set[Word] = set()
        self._least_confidence = 0 if reading else _SURE_WORD
        if reading:
            timeline, self._misread = _in_the_prompts_words(timeline, reading)
        self._timeline, self._features, self._ranges, self._level = timeline, features, fluent_ranges, level

    def strength(self) -> Feedback | None:
        if not (run := max(self._runs(), key=len, default=None)):
            return None
        said, spans = self._quoted(run) or counted(len(run), "word"), [_span(run)]
        place = f"At {clock(run[0].start_s)} you said {said} without stopping."
        if self._level:
            rate, pauses = self._level.measure("speech_rate"), self._level.measure("silent_pauses")
            if rate.value >= rate.norms[3]:
                return _remark(
                    rate.name, rate.value, rate.norms[3], f"You spoke at a good speed. {place}", spans
                )
            if pauses.value <= pauses.norms[3] and self._level.measure("pause_time").value < 10:
                message = f"You kept going, with {'few' if pauses.value else 'no'} long stops. {place}"
                return _remark(pauses.name, pauses.value, pauses.norms[3], message, spans)
        elif not self._timeline.pauses and len(run) > 3:
            return self._about(
                "hesitation_ratio", f"You made no pauses, from {clock(run[0].start_s)} to the end.", spans
            )
        if len(run) < 2:
            place = f"You made a start, with {said} at {clock(run[0].start_s)}."
        return self._about("mean_length_of_run", place, spans)

    def faults(self) -> tuple[Feedback, ...]:
        """The weightiest first."""
        found = [
            *(self._below_next_level(self._level) if self._level else self._below_fluent()),
            *self._slips(),
        ]
        return tuple(found[:_MOST_FAULTS])

    def _below_next_level(self, level: Level) -> Iterator[Feedback]:
        aim = min(int(round(level.value, 1)) + 1, 5)
        rate, pauses, share = map(level.measure, ("speech_rate", "silent_pauses", "pause_time"))
        stops = sorted(counted_pauses(self._timeline), key=lambda pause: -pause.duration_s)
        if len(stops) > 1 and round(pauses.value) > round(pauses.norms[aim - 1]):
            often = (
                f"You made about {counted(round(pauses.value), 'long stop')} a minute, and speakers at level "
                f"{aim} make about {pauses.norms[aim - 1]:.0f}."
            )
            yield _remark(
                pauses.name, pauses.value, pauses.norms[aim - 1], f"{often} {self._stop(stops[0])}", stops
            )
        elif stops and share.value > share.norms[aim - 1] and stops[0].duration_s >= 2:
            longer = f"You were silent for longer than speakers at level {aim}."
            yield _remark(
                share.name, share.value, share.norms[aim - 1], f"{longer} {self._stop(stops[0])}", stops
            )
        if 0 < rate.value < 0.97 * rate.norms[aim - 1]:
            words_a_minute = 60 * self._features["pruned_words_per_s"]
            at_aim = words_a_minute * rate.norms[aim - 1] / rate.value
            slower = (
                f"You said about {words_a_minute:.0f} words a minute, and level {aim} is about {at_aim:.0f}."
            )
            phrase = self._slowest_phrase()
            yield _remark(
                rate.name, rate.value, rate.norms[aim - 1], f"{slower} {self._drill(phrase)}", [_span(phrase)]
            )

    def _below_fluent(self) -> Iterator[Feedback]:
        timeline = self._timeline
        if self._above("hesitation_ratio", _LEAST_HESITATION_RATIO):
            ranked = sorted(
                zip(hesitations_s(timeline), timeline.pauses, strict=True), key=lambda pair: -pair[0]
            )
            stops = [pause for hesitation_s, pause in ranked if hesitation_s]
            yield self._about("hesitation_ratio", self._stop(stops[0]), stops)
        elif timeline.pauses and self._below("mean_length_of_run"):
            first = timeline.pauses[0]
            message = (
                f"You said only a few words at a time, for example before {clock(first.start_s)}. "
                "Try to say a group of four or five words in one breath."
            )
            yield self._about("mean_length_of_run", message, [first])
        if self._below("articulation_rate"):
            phrase = self._slowest_phrase()
            yield self._about(
                "articulation_rate", f"You spoke slowly. {self._drill(phrase)}", [_span(phrase)]
            )

    def _slips(self) -> Iterator[Feedback]:
        timeline, least = self._timeline, _LEAST_FREE_RATE_PER_MIN if self._level else _LEAST_RATE_PER_MIN
        repeats = [repair for repair in timeline.repairs if repair.kind == "repetition"]
        if repeats and self._above("repetitions_per_min", least):
            message = (
                f"You said some words twice, for example at {clock(repeats[0].start_s)}. "
                "Try to think of the next few words first, and then say them once."
            )
            yield self._about("repetitions_per_min", message, repeats)
        if timeline.fillers and self._above("fillers_per_min", least):
            longest = sorted(timeline.fillers, key=lambda filler: -filler.duration_s)
            message = (
                f'You said "uh" or "um" {counted(len(longest), "time")}, for example at '
                f"{clock(longest[0].start_s)}. Try to take a quiet breath there instead."
            )
            yield self._about("fillers_per_min", message, longest)
        if self._below("recogniser_confidence"):
            phrase = min(self._phrases(3), key=lambda words: sum(word.confidence for word in words))
            message = (
                f"Some words were hard to understand, for example at {clock(phrase[0].start_s)}. "
                "Listen to that part, and try to say each word clearly to its end."
            )
            yield self._about("recogniser_confidence", message, [_span(phrase)])

    def _stop(self, pause: Pause) -> str:
        before = [word for word in self._timeline.words if word.end_s <= pause.end_s][-2:]
        after = f", after {quoted}" if (quoted := self._quoted(before)) else ""
        if pause.position == "mid_clause":
            tip = "Try to finish the phrase first, and stop where a comma or a full stop would be."
        elif self._level:
            tip = 'Try to plan two or three ideas before you start, or say "let me think" and go on.'
        else:
            tip = "Try to take one short breath there, and go on."
        return f"At {clock(pause.start_s)} you stopped for {pause.duration_s:.1f} seconds{after}. {tip}"

    def _slowest_phrase(self) -> Sequence[Word]:
        def rate(words: Sequence[Word]) -> float:
            syllables = sum(syllables_of(word, self._timeline.language) for word in words)
            return syllables / max(sum(word.duration_s for word in words), 0.01)

        phrases = self._phrases(_PHRASE_WORDS)
        return min(list(filter(self._quoted, phrases)) or phrases, key=rate)

    def _drill(self, phrase: Sequence[Word]) -> str:
        place, quoted = clock(phrase[0].start_s), self._quoted(phrase)
        words = f"{quoted} (at {place})" if quoted else f"the words at {place}"
        return f"Try to say {words} three times, a little faster each time."

    def _quoted(self, words: Sequence[Word]) -> str | None:
        """None unless they were heard surely."""
        shown = words[:_MOST_QUOTED_WORDS]
        if not shown or min(word.confidence for word in shown) < self._least_confidence:
            return None
        text = " ".join(word.text for word in shown).rstrip(".,;:!?")
        return f'"{text}{" ..." if words[_MOST_QUOTED_WORDS:] else ""}"'

    def _phrases(self, length: int) -> list[Sequence[Word]]:
        """Within one sentence, where there are such."""
        words = pruned_words(self._timeline) or list(self._timeline.words)
        phrases: list[Sequence[Word]] = [
            words[at : at + length] for at in range(max(len(words) - length, 0) + 1)
        ]
        return [one for one in phrases if not any(word.text[-1] in ".?!" for word in one[:-1])] or phrases

    def _runs(self) -> Iterator[Sequence[Word]]:
        """The words between pauses, fillers, repairs and other voices' turns."""
        timeline = self._timeline
        words = [word for word in pruned_words(timeline) if word not in self._misread]
        breaks = (
            *timeline.pauses,
            *timeline.fillers,
            *timeline.repairs,
            *timeline.interruptions,
            *self._misread,
        )
        middles_s = [word.middle_s for word in words]
        starts = {bisect_left(middles_s, one.middle_s) for one in breaks}
        for start, end in pairwise(sorted({0, *starts, len(words)})):
            while end - start > 1 and words[end - 1].text.lower() in _OPENING_WORDS:
                end -= 1  # a learner should be shown a phrase that stands
            yield words[start:end]

    def _above(self, name: str, least: float) -> bool:
        return name in self._ranges and self._features[name] > max(self._ranges[name][2], least)

    def _below(self, name: str) -> bool:
        return name in self._ranges and self._features[name] < self._ranges[name][0]

    def _about(self, name: str, message: str, spans: Sequence[Span]) -> Feedback:
        return _remark(name, self._features[name], self._ranges[name][1], message, spans)


def _in_the_prompts_words(timeline: Timeline, reading: Reading) -> tuple[Timeline, set[Word]]:
    """And those of them that were misread."""
    words, misread = [], []
    for word in reading.alignment:
        if word.heard_index is not None:
            first, last = (
                timeline.words[word.heard_index],
                timeline.words[word.last_heard_index or word.heard_index],
            )
            words.append(replace(first, end_s=last.end_s, text=word.text))
            misread += words[-1:] if word.status == "misread" else []
    return replace(timeline, words=tuple(words) or timeline.words), set(misread)


def _remark(name: str, value: float, aim: float, message: str, spans: Sequence[Span]) -> Feedback:
    times = tuple(Span(span.start_s, span.end_s) for span in spans[:_MOST_TIMES])
    return Feedback(name, round(value, 3), aim, message, times)


def _span(words: Sequence[Word]) -> Span:
    return Span(words[0].start_s, words[-1].end_s)
