"""Running a model's extractors on a recording. Scoring and training both go through here."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from fluentia.acoustic.activity.segments import Segment
from fluentia.acoustic.phones.head import Posteriorgram
from fluentia.acoustic.voices import Voices
from fluentia.acoustic.whisper.backends import Backend
from fluentia.acoustic.whisper.recogniser import Recogniser
from fluentia.audio import FRAME_S, SAMPLE_RATE, Floats, Samples
from fluentia.core.files import StrPath
from fluentia.core.memo import NO_MEMO, Memo
from fluentia.core.threads import map_on_cores
from fluentia.errors import AudioError
from fluentia.features.timeline import Span, Timeline
from fluentia.scoring.extractors import CHECK_EXTRACTORS, FrontEndSettings, Task
from fluentia.scoring.extractors.definition import (
    RESOURCES,
    Extractor,
    NoAttemptError,
    NoSpeechError,
    Resegment,
)
from fluentia.scoring.extractors.language import LanguageCheck
from fluentia.scoring.extractors.timeline import recording_clock
from fluentia.scoring.heads import SpeechDomain, segment_weights
from fluentia.scoring.recognisers import other_recogniser
from fluentia.scoring.settled import Parts, resume, settle, without_open_end
from fluentia.scoring.voices import Voice, candidates, list_voices, marked, too_few
from fluentia.text.languages import recogniser_for
from fluentia.text.repetitions import LOOP_NOVELTY

_ALWAYS_NEEDED = ("activity", "segments", "timeline", "measures")


@dataclass(frozen=True)
class SegmentInputs:
    span: Span  # with the pause that follows, so the segments tile the learner's turns
    features: dict[str, float]
    summaries: Mapping[str, Floats]  # by extractor


@dataclass(frozen=True)
class Analysis:
    timeline: Timeline
    features: dict[str, float]
    segments: tuple[SegmentInputs, ...]
    snr_db: float
    other_sound_s: float  # loud enough to be speech, but was not
    voices: tuple[Voice, ...] = ()  # none from a model that does not tell them apart
    may_hide_a_voice: bool = False
    asr: str | None = None  # the recogniser that wrote the timeline's words
    silent_asr: str | None = None  # the one that was asked to, and found none
    sounds: Posteriorgram | None = None  # of English, from a model that has phones
    language: LanguageCheck = field(default_factory=LanguageCheck)
    sound_novelty: float | None = None


@dataclass(frozen=True)
class NoSpeech:
    reason: str
    flags: tuple[str, ...] = ()


class FrontEnd:
    """Loads what the extractors need for one language. `analyse` may be called from any thread.

    With `asr`, that recogniser writes the timeline. The network's inputs come from the model's own as ever.
    """

    def __init__(
        self,
        settings: FrontEndSettings,
        backend: Backend,
        *,
        language: str | None = None,
        domain: SpeechDomain | None = None,
        asr: str | None = None,
        phone_folder: StrPath | None = None,
    ) -> None:
        listed, language = settings.listed(), language or settings.language
        if any(one.gives == "frames" and one.version == 1 for one in listed):
            backend = backend.unsigned()
        self._segments_at_once, self._segments_together = backend.segments_at_once, backend.segments_together
        self._extractors = RESOURCES | {one.gives: one for one in listed}
        self._extractors["head_summary"] = self._extractors[settings.summary]
        self._summaries = [one.gives for one in listed if one.is_summary]
        self._added_features = [one.gives for one in listed if one.features and one.scope == "segment"]
        self._given: dict[str, Any] = {
            "backend": backend,
            "settings": settings,
            "language": language,
            "domain": domain,
            "phone_folder": phone_folder,
        }
        results = [*self._summaries, *self._added_features, *{"phones"} & settings.extractors.keys()]
        needed = list(self._needed([*_ALWAYS_NEEDED, *results, *CHECK_EXTRACTORS]))
        for one in needed:
            if one.scope == "scorer":
                self._given[one.gives] = one.run(**{need: self._given[need] for need in one.needs})
        self._needs = {one.gives: one.needs for one in needed}
        # Only what is asked for from outside a segment outlives it.
        asked = [need for one in needed if one.scope == "recording" for need in one.needs]
        per_segment = {"segment", *(one.gives for one in needed if one.scope == "segment")}
        self._kept_for_words = [name for name in self._needs["timeline"] if name in per_segment]
        self._kept = [name for name in (*asked, *results) if name in per_segment]
        self._own_asr = recogniser_for(language, settings.asr) if "words" in settings.extractors else None
        self._other_asr = other_recogniser(asr, settings.asr, language)
        self._for_other_asr: dict[str, Any] = {}
        if self._other_asr:
            self._for_other_asr = {
                "recogniser": Recogniser(backend.decoder(self._other_asr, language)),
                "encoders": replace(self._given["encoders"], for_words=backend.encoder(self._other_asr)),
            }

    def analyse(
        self, samples: Samples, task: Task, *, every_voice: bool = False, memo: Memo = NO_MEMO
    ) -> list[Analysis] | NoSpeech:
        """An analysis of the voice that the task asks for, or else of the one that speaks most.

        With `every_voice`, those of the others follow, so that a prompt can choose among them later.
        `memo` has what an earlier pass made of the start of the same samples, with the same task.
        """
        recording: dict[str, Any] = self._given | {
            "samples": _excerpt(samples, task),
            "task": task,
            "memo": memo,
        }
        try:
            if task.turns:
                return [self._analyse_turns(recording)]
            voices, doubtful = self._voices(recording)
        except NoSpeechError as error:
            return NoSpeech(f"no speech: {error}")
        analyses, reasons, several = [], [], len(voices) > 1
        for number in candidates(voices, task.speaker):
            try:
                analysis = self._analyse(recording | {"voice": number if several else None})
            except NoAttemptError as error:
                reasons.append(NoSpeech(str(error), (error.flag,)))
                continue
            except NoSpeechError as error:
                reasons.append(NoSpeech(f"no speech: {error}"))
                voices = tuple(voice for voice in voices if voice.voice != number)  # it was some other sound
                continue
            analyses.append((number, analysis))
            if not every_voice:
                break
        if not analyses:
            return reasons[0] if reasons else NoSpeech(too_few(voices, task.speaker))
        return [
            replace(one, voices=marked(voices, number), may_hide_a_voice=doubtful) for number, one in analyses
        ]

    def _voices(self, recording: dict[str, Any]) -> tuple[tuple[Voice, ...], bool]:
        if "voices" not in self._extractors:
            return (), False
        found = self._result("voices", recording)
        clock = recording_clock(recording["detection"], recording["task"])
        return list_voices(found.labels, clock), found.doubtful

    def _analyse_turns(self, recording: dict[str, Any]) -> Analysis:
        """A person has said when the learner speaks."""
        detection, task = self._result("detection", recording), recording["task"]
        times_s = recording_clock(detection, task)(0) + np.arange(len(detection.speech)) * FRAME_S
        inside = np.any([(start_s <= times_s) & (times_s < end_s) for start_s, end_s in task.turns], axis=0)
        if not (own := inside & detection.speech).any():
            raise NoSpeechError("the scored turns of the TextGrid are silent")
        return self._analyse(recording | {"voices": Voices(own.astype(np.int8), False), "voice": 1})

    def _analyse(self, recording: dict[str, Any]) -> Analysis:
        self._prepare_segments(recording)
        if not recording["memo"].is_last:
            recording["activity"], recording["segments"] = without_open_end(
                recording["activity"], recording["segments"]
            )
        before_words = dict(recording)
        self._run_segments(recording, self._kept)
        language, novelty = self._checks(recording)
        try:
            timeline, measures = (self._result(name, recording) for name in ("timeline", "measures"))
        except NoSpeechError:
            if language.reason and language.is_named:
                raise NoAttemptError(language.reason, "wrong_language") from None
            # Whisper takes a chant for music. Real music repeats itself too, but is not like English.
            if language.is_like_english and novelty is not None and novelty < LOOP_NOVELTY:
                raise NoAttemptError("the speech is one phrase over again", "repeated_content") from None
            raise
        segments = []
        for (index, part), features in zip(timeline.by_segment.items(), measures.by_segment, strict=True):
            for name in self._added_features:
                features = features | recording[name][index]
            summaries = {name: recording[name][index] for name in self._summaries}
            segments.append(SegmentInputs(Span(part.start_s, part.end_s), features, summaries))
        rows = [segment.features for segment in segments]
        added = {
            feature: float(segment_weights(rows) @ [row[feature] for row in rows])
            for name in self._added_features
            for feature in recording[name][0]
        }
        sounds = (
            [recording["phones"][index] for index in timeline.by_segment] if "phones" in recording else []
        )
        snr_db = recording["activity"].snr_db
        own = Analysis(
            timeline.whole,
            measures.whole | added,
            tuple(segments),
            snr_db,
            timeline.other_sound_s,
            asr=self._own_asr,
            sounds=Posteriorgram.joined(sounds) if sounds and None not in sounds else None,
            language=language,
            sound_novelty=novelty,
        )
        return self._reworded(own, before_words) if self._other_asr else own

    def _checks(self, recording: dict[str, Any]) -> tuple[LanguageCheck, float | None]:
        """An older model lists neither."""
        language, novelty = (
            self._result(name, recording) if name in self._needs else None
            for name in ("language_check", "sound_novelty")
        )
        return language or LanguageCheck(), novelty

    def _reworded(self, own: Analysis, recording: dict[str, Any]) -> Analysis:
        """The same speech through the other recogniser. `segments`, which the network reads, stay."""
        recording |= self._for_other_asr
        try:
            self._run_segments(recording, self._kept_for_words)
            timeline, measures = (self._result(name, recording) for name in ("timeline", "measures"))
        except NoSpeechError:
            return replace(own, silent_asr=self._other_asr)
        return replace(
            own,
            timeline=timeline.whole,
            features=own.features | measures.whole,
            other_sound_s=timeline.other_sound_s,
            asr=self._other_asr,
        )

    def _needed(self, names: Iterable[str], seen: set[str] | None = None) -> Iterator[Extractor]:
        """Each once, and after those that it needs."""
        seen = set() if seen is None else seen
        for name in names:
            if (one := self._extractors.get(name)) and one.gives not in seen:
                seen.add(one.gives)
                yield from self._needed(one.needs, seen)
                yield one

    def _result(self, name: str, results: dict[str, Any]) -> Any:
        name = self._extractors[name].gives if name in self._extractors else name
        if name not in results:
            given = {need: self._result(need, results) for need in self._needs[name]}
            results[name] = self._extractors[name].run(**given)
        return results[name]

    def _prepare_segments(self, recording: dict[str, Any]) -> None:
        for one in self._needed(["segments", *self._kept]):  # before the threads, so that each runs once
            if one.scope == "recording":
                self._result(one.gives, recording)

    def _run_segments(self, recording: dict[str, Any], names: list[str]) -> None:
        """Add a list to `recording` for each of these results, with an item for each segment."""
        memo, activity = recording["memo"], recording["activity"]
        key = ("segments", activity.first_sample, recording["voice"], *names)
        earlier = memo.get(key) or []
        recording["activity"], planned, done = resume(activity, recording["segments"], earlier)
        new = [index for index in range(len(planned)) if index not in done]
        count = math.ceil(len(new) / self._segments_together)
        groups = [new[len(new) * at // count : len(new) * (at + 1) // count] for at in range(count)]

        def run(group: list[int]) -> list[Parts]:
            return self._run_group(recording, names, [planned[index] for index in group])

        by_group = map_on_cores(
            run, groups, threads=math.ceil(self._segments_at_once / self._segments_together)
        )
        done |= zip(new, chain.from_iterable(by_group), strict=True)
        # Those that this plan does without are kept too, since a longer recording often goes back to them.
        memo.put(key, earlier + [settle(recording["activity"], planned[at], done[at]) for at in new])
        recording |= {name: [kept[name] for at in sorted(done) for kept in done[at]] for name in names}

    def _run_group(
        self, recording: dict[str, Any], names: list[str], segments: Sequence[Segment]
    ) -> list[Parts]:
        outcomes = self._attempt(recording, names, segments)
        retried = [part for one in outcomes if not isinstance(one, dict) for part in one]
        again = iter(self._run_group(recording, names, retried) if retried else ())
        return [
            [one] if isinstance(one, dict) else [kept for _ in one for kept in next(again)]
            for one in outcomes
        ]

    def _attempt(
        self, recording: dict[str, Any], names: list[str], segments: Sequence[Segment]
    ) -> list[dict[str, Any] | Sequence[Segment]]:
        def finish(results: dict[str, Any]) -> dict[str, Any] | Sequence[Segment]:
            try:
                return {name: self._result(name, results) for name in names}
            except Resegment as retry:
                return retry.parts
            finally:
                results.clear()  # the frames are large

        each, threads = [recording | {"segment": segment} for segment in segments], self._segments_at_once
        if any("decoding" in needs for needs in self._needs.values()):
            encoded = map_on_cores(partial(self._result, "frames"), each, threads=threads)
            decodings = recording["recogniser"].decode_together([frames.encoding for frames in encoded])
            for results, decoding in zip(each, decodings, strict=True):
                results["decoding"] = decoding
        return list(map_on_cores(finish, each, threads=threads))


def _excerpt(samples: Samples, task: Task) -> Samples:
    start, end = (None if at_s is None else round(at_s * SAMPLE_RATE) for at_s in (task.from_s, task.to_s))
    if start and start >= len(samples):
        raise AudioError(
            f"there is nothing from {task.from_s:g} s on: it lasts {len(samples) / SAMPLE_RATE:.1f} s"
        )
    return samples[start:end]
