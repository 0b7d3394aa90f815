"""The one way from a recording to its Assessment."""

import os
import threading
from dataclasses import dataclass, replace

from fluentia.acoustic.whisper.backends import pick_backend
from fluentia.audio.decode import AudioSource, load_audio
from fluentia.core.files import StrPath
from fluentia.errors import AudioError, UsageError
from fluentia.features.feedback import give_feedback
from fluentia.features.measures import clause_measures
from fluentia.scoring.assessment import Assessment
from fluentia.scoring.checks import Conditions, interval_widening, warnings_for
from fluentia.scoring.extractors import FrontEndSettings, Task
from fluentia.scoring.front_end import Analysis, FrontEnd, NoSpeech
from fluentia.scoring.model import MAIN_OUTPUT, Model, load_model
from fluentia.scoring.outputs import predict_scores
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES, language_code
from fluentia.text.reading import check_prompt, compare_reading, prompt_clause_ends


@dataclass(frozen=True)
class AnalysedRecording:
    """What the front end made of a recording. It holds no audio."""

    file: str | None
    task: Task
    settings: FrontEndSettings
    analysis: Analysis | NoSpeech
    clipped_s: float
    damaged: bool
    audio_s: float


class Scorer:
    """Scores recordings with one model. Make it once, and call `score` from any thread.

    `model` is a model folder, or the name of a shipped model. `language` is the language spoken, by default
    the model's. `threads` caps the cores that one call uses. A `fast` scorer writes no transcript. `intents`
    is the folder of an intent model. The recogniser loads at the first recording.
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
    ) -> None:
        if fast and intents is not None:
            raise UsageError("intents need the words, and fast scoring writes none. Leave out one of the two")
        self.backend = pick_backend(backend, device, threads)
        self.model = model if isinstance(model, Model) else load_model(model)
        self.language = self.model.front_end.language if language is None else language_code(language)
        self.fast = fast
        self.active_model = _fast_head(self.model) if fast else self.model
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
    ) -> Assessment:
        """Score a path, bytes, a binary file object, or an array with its `sample_rate`.

        `text` is the prompt, if one was read aloud. Raises AudioError if the recording cannot be read.
        """
        return self.assess(self.listen(audio, sample_rate, language=language, text=text), text=text)

    def listen(
        self,
        audio: AudioSource,
        sample_rate: int | None = None,
        *,
        language: str | None = None,
        text: str | None = None,
    ) -> AnalysedRecording:
        """The slow half of `score`. Its result can be assessed again, with another prompt or model."""
        task = Task(language_code(language or self.language), text)
        if text is not None:  # before the slow part
            self._refuse_prompt_if_fast()
            check_prompt(text, language=task.language)
        decoded = load_audio(audio, sample_rate=sample_rate)
        return AnalysedRecording(
            _name_of(audio),
            task,
            self.active_model.front_end,
            self._front_end(task.language).analyse(decoded.samples, task),
            decoded.clipped_s,
            decoded.damaged,
            decoded.duration_s,
        )

    def assess(self, heard: AnalysedRecording, *, text: str | None = None) -> Assessment:
        """The quick half of `score`."""
        self._check_fit(heard, text)
        blank = replace(self.blank(heard.file), language=heard.task.language, audio_s=round(heard.audio_s, 3))
        if isinstance(heard.analysis, NoSpeech):
            return replace(blank, status="unscorable", reason=heard.analysis.reason)
        assessment = _scored(blank, self.active_model, heard, heard.analysis, text)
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

    def _check_fit(self, heard: AnalysedRecording, text: str | None) -> None:
        needed, made = self.active_model.front_end, heard.settings
        same_encoder = needed.asr == made.asr and needed.layers in ((), made.layers)
        if not (same_encoder and needed.extractors.items() <= made.extractors.items()):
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
                    model.front_end, self.backend, language=language, domain=model.domain
                )
            return self._front_ends[language]


def _scored(
    blank: Assessment, model: Model, recording: AnalysedRecording, analysis: Analysis, prompt: str | None
) -> Assessment:
    timeline, features, reading = analysis.timeline, analysis.features, None
    said = [word.text for word in timeline.words]
    if prompt is not None:
        reading = compare_reading(prompt, said, duration_s=timeline.duration_s, language=timeline.language)
        if clause_ends := prompt_clause_ends(prompt, reading):
            timeline = timeline.with_positions(clause_ends)
            features = features | clause_measures(timeline)
    conditions = Conditions(
        model.front_end.language,
        analysis.snr_db,
        analysis.other_sound_s,
        recording.clipped_s,
        recording.damaged,
    )
    # What was learnt from one language's speakers says nothing of another's.
    own_language = timeline.language == model.front_end.language
    scores = predict_scores(
        model, analysis, reading if own_language else None, widening=interval_widening(timeline, conditions)
    )
    score = scores.outputs[MAIN_OUTPUT]
    return replace(
        blank,
        status="scored",
        score=score,
        interval=scores.interval,
        meaning=next((meaning for lowest, meaning in model.rubric if score >= lowest), None),
        outputs=scores.outputs,
        prosody=scores.outputs.get("prosody"),
        features={name: round(value, 3) for name, value in features.items()},
        transcript=("" if timeline.language in WRITTEN_WITHOUT_SPACES else " ").join(said),
        words=tuple(replace(word, confidence=round(word.confidence, 3)) for word in timeline.words),
        pauses=timeline.pauses,
        fillers=timeline.fillers,
        stretches=scores.over_time,
        feedback=give_feedback(timeline, features, model.fluent_ranges if own_language else {}),
        contributions=scores.contributions,
        reading=reading,
        warnings=tuple(warnings_for(timeline, conditions, reading)),
    )


def _fast_head(model: Model) -> Model:
    if model.fast is None:
        cause = "its folder has no `fast`" if model.front_end.layers else "its features need the words"
        raise UsageError(f"{model.name} has no head for fast scoring: {cause}. Score without --fast")
    return model.fast


def _name_of(audio: AudioSource) -> str | None:
    return os.fsdecode(audio) if isinstance(audio, str | os.PathLike) else None
