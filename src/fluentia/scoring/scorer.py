"""The one way from a recording to its Assessment."""

import math
import os
import threading
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from fluentia.acoustic.whisper.backends import pick_backend
from fluentia.audio.decode import AudioSource, load_audio
from fluentia.core.files import StrPath
from fluentia.errors import AudioError, UsageError
from fluentia.features.feedback import give_feedback
from fluentia.features.measures import clause_measures
from fluentia.features.repairs import find_repairs
from fluentia.scoring.assessment import Assessment
from fluentia.scoring.checks import Conditions, flags_for, interval_widening, warnings_for
from fluentia.scoring.extractors import FrontEndSettings, Task
from fluentia.scoring.extractors.definition import Speaker
from fluentia.scoring.extractors.phones import PHONE_EXTRACTORS
from fluentia.scoring.front_end import Analysis, FrontEnd, NoSpeech
from fluentia.scoring.model import MAIN_OUTPUT, Model, load_model
from fluentia.scoring.outputs import predict_scores
from fluentia.scoring.pronunciation import compare_spellings, judge_reading
from fluentia.scoring.recognisers import find_recogniser, public_name
from fluentia.scoring.voices import parse_speaker, reader_among
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES, language_code
from fluentia.text.reading import check_prompt, prompt_clause_ends

_LATEST_S = 1_000_000
# A head can do without these: they say where to listen, or add measures that then count as average.
_OPTIONAL = {"detection", "voices", *PHONE_EXTRACTORS}


@dataclass(frozen=True)
class Selection:
    """Whom and what to score."""

    speaker: Speaker = "main"
    channel: int | None = None
    from_s: float | None = None
    to_s: float | None = None

    def __post_init__(self) -> None:
        if self.channel is not None and not (isinstance(self.channel, Integral) and self.channel >= 1):
            raise UsageError(f"expected a channel's number from 1, received {self.channel!r}")
        for at_s in (self.from_s, self.to_s):
            if at_s is not None and not (isinstance(at_s, Real) and 0 <= at_s <= _LATEST_S):
                raise UsageError(f"expected a time from 0 to {_LATEST_S:,} seconds, received {at_s!r}")
        if self.to_s is not None and self.to_s <= (self.from_s or 0):
            raise UsageError(f"the part to score ends at {self.to_s:g} s, which is not after its start")


@dataclass(frozen=True)
class AnalysedRecording:
    """What the front end made of a recording. It holds no audio."""

    file: str | None
    task: Task
    settings: FrontEndSettings
    analyses: list[Analysis] | NoSpeech  # one for each voice that may be the learner's
    clipped_s: float
    damaged: bool
    audio_s: float


class Scorer:
    """Scores recordings with one model. Make it once, and call `score` from any thread.

    `model` is a model folder, or the name of a shipped model. `language` is the language spoken, by default
    the model's. `threads` caps the cores that one call uses. A `fast` scorer writes no transcript. `intents`
    is the folder of an intent model. The recogniser loads at the first recording.

    `asr` is another Whisper for the words: a size such as "small", a hub name or a folder. The network still
    gets its inputs from the model's own.

    `speaker` ("main", "all" or a voice's number), `channel` (from 1), `from_s` and `to_s` say whom and what
    to score. Each call may give its own instead.
    """

    def __init__(
        self,
        model: StrPath | Model | None = None,
        *,
        language: str | None = None,
        device: str = "auto",
        threads: int | None = None,
        fast: bool = False,
        intents: StrPath | None = None,
        backend: str = "auto",
        speaker: str | int = "main",
        channel: int | None = None,
        from_s: float | None = None,
        to_s: float | None = None,
        asr: StrPath | None = None,
    ) -> None:
        if fast and asr is not None:
            raise UsageError(
                "--asr chooses who writes the words, and fast scoring writes none. Leave out one of the two"
            )
        if fast and intents is not None:
            raise UsageError("intents need the words, and fast scoring writes none. Leave out one of the two")
        self.backend = pick_backend(backend, device, threads)
        self.model = model if isinstance(model, Model) else load_model(model)
        self.language = self.model.front_end.language if language is None else language_code(language)
        self.fast = fast
        self.asr = None if asr is None else find_recogniser(asr)
        self.active_model = _fast_head(self.model) if fast else self.model
        self.selection = self._checked(Selection(parse_speaker(speaker), channel, from_s, to_s))
        self._front_ends: dict[str, FrontEnd] = {}
        self._loading = threading.Lock()
        self.intents = None
        if intents is not None:
            from fluentia.text_models.intents import IntentModel

            self.intents = IntentModel(intents, device="cuda" if device == "cuda" else "cpu", threads=threads)

    @property
    def concurrency(self) -> int:
        """How many calls at once keep the device busy. On the CPU, give each `threads=1`."""
        return self.backend.concurrency

    def score(
        self,
        audio: AudioSource,
        sample_rate: int | None = None,
        *,
        text: str | None = None,
        language: str | None = None,
        speaker: str | int | None = None,
        channel: int | None = None,
        from_s: float | None = None,
        to_s: float | None = None,
    ) -> Assessment:
        """Score a path, bytes, a binary file object, or an array with its `sample_rate`.

        `text` is the prompt, if one was read aloud. Raises AudioError if the recording cannot be read.
        """
        selection = self.select(speaker=speaker, channel=channel, from_s=from_s, to_s=to_s)
        heard = self._listen(audio, sample_rate, language, text, selection, every_voice=text is not None)
        return self.assess(heard, text=text)

    def listen(
        self,
        audio: AudioSource,
        sample_rate: int | None = None,
        *,
        language: str | None = None,
        text: str | None = None,
        speaker: str | int | None = None,
        channel: int | None = None,
        from_s: float | None = None,
        to_s: float | None = None,
    ) -> AnalysedRecording:
        """The slow half of `score`. Its result can be assessed again, with another prompt or model."""
        selection = self.select(speaker=speaker, channel=channel, from_s=from_s, to_s=to_s)
        return self._listen(audio, sample_rate, language, text, selection, every_voice=not self.fast)

    def select(
        self,
        *,
        speaker: str | int | None = None,
        channel: int | None = None,
        from_s: float | None = None,
        to_s: float | None = None,
    ) -> Selection:
        """The scorer's own selection, with these changes. Raises UsageError if it cannot work."""
        given = {"channel": channel, "from_s": from_s, "to_s": to_s}
        changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        if speaker is not None:
            changes["speaker"] = parse_speaker(speaker)
        return self._checked(replace(self.selection, **changes))

    def assess(self, heard: AnalysedRecording, *, text: str | None = None) -> Assessment:
        """The quick half of `score`."""
        self._check_fit(heard, text)
        blank = replace(self.blank(heard.file), language=heard.task.language, audio_s=round(heard.audio_s, 3))
        if isinstance(heard.analyses, NoSpeech):
            return replace(blank, status="unscorable", reason=heard.analyses.reason)
        assessment = _scored(blank, self.active_model, heard, heard.analyses, text)
        if not self.active_model.front_end.extractors.items() <= heard.settings.extractors.items():
            warning = "Another model analysed the recording, so the score may differ from this model's own."
            assessment = replace(assessment, warnings=(*assessment.warnings, warning))
        if self.intents is None:
            return assessment
        if assessment.language != "en":
            warning = f"Intents are for English only, so this one means little for '{assessment.language}'."
            assessment = replace(assessment, warnings=(*assessment.warnings, warning))
        meant = self.intents.predict(assessment.transcript)
        return replace(
            assessment, intent=meant.intent, intent_confidence=round(meant.confidence, 3), slots=meant.slots
        )

    def try_score(self, audio: AudioSource, *, text: str | None = None) -> Assessment:
        """Like `score`, but a recording that cannot be read gives the status `error`, with its reason."""
        try:
            return self.score(audio, text=text)
        except AudioError as error:
            return replace(self.blank(_name_of(audio)), reason=str(error))

    def blank(self, file: str | None) -> Assessment:
        """An assessment with the status `error`, and no reason yet."""
        return Assessment(file, "error", self.model.name, self.model.scale, self.language, fast=self.fast)

    def _listen(
        self,
        audio: AudioSource,
        sample_rate: int | None,
        language: str | None,
        text: str | None,
        selection: Selection,
        *,
        every_voice: bool,
    ) -> AnalysedRecording:
        language = language_code(language or self.language)
        if text is not None:  # before the slow part
            self._refuse_prompt_if_fast()
            check_prompt(text, language=language)
        task = Task(language, text, selection.speaker, selection.from_s, selection.to_s)
        decoded = load_audio(audio, sample_rate=sample_rate, channel=selection.channel)
        analyses = self._front_end(language).analyse(decoded.samples, task, every_voice=every_voice)
        # Clipping is known for the whole recording only, so a part gets its share.
        scored_s = min(task.to_s or math.inf, decoded.duration_s) - (task.from_s or 0)
        clipped_s = decoded.clipped_s and decoded.clipped_s * (scored_s / decoded.duration_s)
        settings = self.active_model.front_end
        return AnalysedRecording(
            _name_of(audio), task, settings, analyses, clipped_s, decoded.damaged, decoded.duration_s
        )

    def _checked(self, selection: Selection) -> Selection:
        if isinstance(selection.speaker, int) and "voices" not in self.active_model.front_end.extractors:
            raise UsageError(
                f"{self.model.name} does not tell voices apart. Use the default model, or --from and --to"
            )
        return selection

    def _check_fit(self, heard: AnalysedRecording, text: str | None) -> None:
        needed, made = self.active_model.front_end, heard.settings
        same_encoder = needed.asr == made.asr and needed.layers in ((), made.layers)
        same_steps = needed.extractors.keys() - _OPTIONAL <= made.extractors.keys()
        if not (same_encoder and same_steps):
            raise UsageError(f"{self.model.name} needs its own recogniser's output: call its own `listen`")
        if text != heard.task.prompt and any(one.reads_prompt for one in needed.listed()):
            raise UsageError(f"{self.model.name} needs the prompt as it listens: give `listen` the same text")
        if text is not None:
            self._refuse_prompt_if_fast()

    def _refuse_prompt_if_fast(self) -> None:
        if self.fast:
            raise UsageError(
                "a prompt needs the words, and fast scoring writes none. Leave out one of the two"
            )

    def _front_end(self, language: str) -> FrontEnd:
        if language in self._front_ends:  # without the lock, which another language's download may hold
            return self._front_ends[language]
        with self._loading:
            if language not in self._front_ends:
                model = self.active_model
                self._front_ends[language] = FrontEnd(
                    model.front_end, self.backend, language=language, domain=model.domain, asr=self.asr
                )
            return self._front_ends[language]


def _scored(
    blank: Assessment,
    model: Model,
    recording: AnalysedRecording,
    analyses: list[Analysis],
    prompt: str | None,
) -> Assessment:
    analysis, judged = analyses[0], None
    if prompt is not None:
        readings = [compare_spellings(prompt, one.timeline) for one in analyses]
        analysis = analyses[reader := reader_among(readings)]
        sounds = analysis.sounds if "phones" in model.front_end.extractors else None
        judged = judge_reading(prompt, readings[reader], analysis.timeline, sounds)
    reading = judged.reading if judged else None
    timeline, features = analysis.timeline, analysis.features
    if prompt and reading and (clause_ends := prompt_clause_ends(prompt, reading)):
        timeline = timeline.with_positions(clause_ends)
        features = features | clause_measures(timeline)
    conditions = Conditions(
        model.front_end.language,
        analysis.snr_db,
        analysis.other_sound_s,
        recording.clipped_s,
        recording.damaged,
        analysis.voices,
        analysis.may_hide_a_voice,
    )
    # What was learnt from one language's speakers says nothing of another's.
    own_language = timeline.language == model.front_end.language
    scores = predict_scores(
        model, analysis, judged if own_language else None, widening=interval_widening(timeline, conditions)
    )
    score = scores.outputs[MAIN_OUTPUT]
    warnings = list(warnings_for(timeline, conditions, reading))
    if analysis.silent_asr:
        warnings.append(
            f"{public_name(analysis.silent_asr)} found no words, so the model's own recogniser wrote them."
        )
    return replace(
        blank,
        status="scored",
        score=score,
        interval=scores.interval,
        meaning=next((meaning for lowest, meaning in model.rubric if score >= lowest), None),
        outputs=scores.outputs,
        prosody=scores.outputs.get("prosody"),
        features={name: round(value, 3) for name, value in features.items()},
        transcript=("" if timeline.language in WRITTEN_WITHOUT_SPACES else " ").join(
            word.text for word in timeline.words
        ),
        words=tuple(replace(word, confidence=round(word.confidence, 3)) for word in timeline.words),
        pauses=timeline.pauses,
        fillers=timeline.fillers,
        stretches=scores.over_time,
        feedback=give_feedback(timeline, features, model.fluent_ranges if own_language else {}),
        contributions=scores.contributions,
        reading=reading,
        warnings=tuple(warnings),
        flags=flags_for(conditions),
        voices=analysis.voices,
        asr=analysis.asr and public_name(analysis.asr),
        repairs=find_repairs(timeline, reading, judged.retries if judged else ()),
        pronunciation=judged.pronunciation if judged else None,
    )


def _fast_head(model: Model) -> Model:
    if model.fast is None:
        cause = "its folder has no `fast`" if model.front_end.layers else "its features need the words"
        raise UsageError(f"{model.name} has no head for fast scoring: {cause}. Score without --fast")
    return model.fast


def _name_of(audio: AudioSource) -> str | None:
    return os.fsdecode(audio) if isinstance(audio, str | os.PathLike) else None
