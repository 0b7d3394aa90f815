"""The one way from a recording to its Assessment."""

import os
import threading
from dataclasses import replace

from fluentia.audio.decode import AudioSource, load_audio
from fluentia.errors import AudioError, UsageError
from fluentia.files import StrPath
from fluentia.scoring.assessment import Assessment
from fluentia.scoring.backends import pick_backend
from fluentia.scoring.frontend import FrontEnd, NoSpeech
from fluentia.scoring.judging import Heard, judge
from fluentia.scoring.model import Model, load_model
from fluentia.speech.languages import language_code
from fluentia.text.reading import check_prompt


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
        self._judging = _fast_head(self.model) if fast else self.model
        self._predict = self.backend.predictor(self._judging.head)
        self._front_ends: dict[str, FrontEnd] = {}
        self._loading = threading.Lock()
        self.intents = None
        if intents is not None:
            from fluentia.text.intents import IntentModel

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
        if text is not None:  # before the slow part
            self._refuse_prompt_if_fast()
            check_prompt(text, language=language_code(language or self.language))
        return self.assess(self.listen(audio, sample_rate, language=language), text=text)

    def listen(
        self, audio: AudioSource, sample_rate: int | None = None, *, language: str | None = None
    ) -> Heard:
        """The slow half of `score`. Its result can be assessed again, with another prompt or model."""
        language = language_code(language or self.language)
        decoded = load_audio(audio, sample_rate=sample_rate)
        return Heard(
            _name_of(audio),
            language,
            self._judging.front_end,
            self._front_end(language).analyse(decoded.samples),
            decoded.clipped_s,
            decoded.damaged,
            decoded.duration_s,
            self.fast,
        )

    def assess(self, heard: Heard, *, text: str | None = None) -> Assessment:
        """The quick half of `score`."""
        needed = self._judging.front_end
        same_encoder = needed.asr == heard.settings.asr and needed.layers in ((), heard.settings.layers)
        if not same_encoder or (heard.fast, heard.settings.coarse) != (self.fast, needed.coarse):
            raise UsageError(f"{self.model.name} needs its own recogniser's output: call its own `listen`")
        if text is not None:
            self._refuse_prompt_if_fast()
        blank = replace(self.blank(heard.file), language=heard.language, audio_s=round(heard.audio_s, 3))
        if isinstance(heard.analysis, NoSpeech):
            return replace(blank, status="unscorable", reason=heard.analysis.reason)
        assessment = judge(blank, heard, heard.analysis, text, model=self._judging, predict=self._predict)
        if self.intents is None:
            return assessment
        if heard.language != "en":
            warning = f"Intents are for English only, so this one means little for '{heard.language}'."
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
                self._front_ends[language] = FrontEnd(
                    self._judging.front_end,
                    self.backend,
                    language=language,
                    fast=self.fast,
                    familiar=self._judging.familiar,
                )
            return self._front_ends[language]


def _fast_head(model: Model) -> Model:
    if model.fast is None:
        cause = "its folder has no `fast`" if model.front_end.layers else "its features need the words"
        raise UsageError(f"{model.name} has no head for fast scoring: {cause}. Score without --fast")
    return model.fast


def _name_of(audio: AudioSource) -> str | None:
    return os.fsdecode(audio) if isinstance(audio, str | os.PathLike) else None
