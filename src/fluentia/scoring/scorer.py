"""The one way from a recording to its Assessment."""

import math
import os
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fluentia.acoustic.whisper.backends import pick_backend
from fluentia.audio.decode import Audio, AudioSource, load_audio
from fluentia.core.files import StrPath
from fluentia.core.memo import NO_MEMO, Memo
from fluentia.errors import AnnotationError, AudioError, UsageError
from fluentia.scoring.annotations import (
    Annotations,
    Corrections,
    check_folder,
    find_textgrid,
    read_corrections,
)
from fluentia.scoring.assessing import AnalysedRecording, scored
from fluentia.scoring.assessment import Assessment
from fluentia.scoring.extractors import CHECK_EXTRACTORS, Task
from fluentia.scoring.extractors.phones import PHONE_EXTRACTORS
from fluentia.scoring.front_end import FrontEnd, NoSpeech
from fluentia.scoring.model import Model, load_model
from fluentia.scoring.recognisers import find_recogniser, other_recogniser, public_name
from fluentia.scoring.selection import Selection
from fluentia.scoring.voices import parse_speaker
from fluentia.text.languages import language_code
from fluentia.text.reading import check_prompt

# A head can do without these: they say where to listen, or add measures that then count as average.
_OPTIONAL = {"detection", "voices", *CHECK_EXTRACTORS, *PHONE_EXTRACTORS}


class Scorer:
    """Scores recordings with one model. Make it once, and call `score` from any thread.

    `model` is a model folder, or the name of a shipped model. `language` is the language spoken, by default
    the model's. `threads` caps the cores that one call uses. A `fast` scorer writes no transcript. `intents`
    is the folder of an intent model. The recogniser loads at the first recording.

    `asr` is another Whisper for the words: a size such as "small", a hub name or a folder. The network still
    gets its inputs from the model's own.

    `speaker` ("main", "all" or a voice's number), `channel` (from 1), `from_s` and `to_s` say whom and what
    to score. An answer of under `min_speech` seconds is flagged, and `min_pause` is the least length of the
    pauses that are listed and measured. `annotations` is a folder of corrected TextGrids. Each call may give
    its own instead.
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
        min_speech: float | None = None,
        min_pause: float | None = None,
        annotations: StrPath | None = None,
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
        self.selection = self._checked(
            Selection(parse_speaker(speaker), channel, from_s, to_s, min_speech, min_pause)
        )
        self.annotations = check_folder(annotations)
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
        min_speech: float | None = None,
        min_pause: float | None = None,
        annotations: Annotations | None = None,
        _memo: Memo = NO_MEMO,  # a stream's, of the start of the same audio
    ) -> Assessment:
        """Score a path, bytes, a binary file object, or an array with its `sample_rate`.

        `text` is the prompt, if one was read aloud. `annotations` may also be one TextGrid, as a path or
        bytes. Raises AudioError if the recording cannot be read, and AnnotationError if its TextGrid cannot.
        """
        selection = self.select(
            speaker=speaker,
            channel=channel,
            from_s=from_s,
            to_s=to_s,
            min_speech=min_speech,
            min_pause=min_pause,
        )
        task, file = self._task(language, text, selection), _name_of(audio)
        grid = self._textgrid(self.annotations if annotations is None else annotations, file)
        decoded = load_audio(audio, sample_rate=sample_rate, channel=selection.channel)
        heard = self._listen(file, decoded, task, selection, every_voice=text is not None, memo=_memo)
        assessment = self.assess(heard, text=text)
        if grid is None or not (corrections := read_corrections(grid, assessment)):
            return assessment
        if "voices" in corrections.tiers:
            self._checked(replace(selection, speaker=1))
            turns = (turn for voice in corrections.voices if voice.scored for turn in voice.turns)
            task = replace(task, turns=tuple((turn.start_s, turn.end_s) for turn in turns))
            heard = self._listen(file, decoded, task, selection, every_voice=False)
        try:
            return self._assess(heard, text, corrections)
        except AnnotationError as error:
            name = "the TextGrid" if isinstance(grid, bytes) else grid
            raise AnnotationError(f"cannot use {name}: {error}") from None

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
        min_speech: float | None = None,
        min_pause: float | None = None,
    ) -> AnalysedRecording:
        """The slow half of `score`. Its result can be assessed again, with another prompt or model."""
        selection = self.select(
            speaker=speaker,
            channel=channel,
            from_s=from_s,
            to_s=to_s,
            min_speech=min_speech,
            min_pause=min_pause,
        )
        task = self._task(language, text, selection)
        decoded = load_audio(audio, sample_rate=sample_rate, channel=selection.channel)
        return self._listen(_name_of(audio), decoded, task, selection, every_voice=not self.fast)

    def select(self, *, speaker: str | int | None = None, **given: float | None) -> Selection:
        """The scorer's own selection, with these changes. Raises UsageError if it cannot work."""
        changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        if speaker is not None:
            changes["speaker"] = parse_speaker(speaker)
        return self._checked(replace(self.selection, **changes))

    def assess(
        self,
        heard: AnalysedRecording,
        *,
        text: str | None = None,
        min_speech: float | None = None,
        min_pause: float | None = None,
    ) -> Assessment:
        """The quick half of `score`."""
        given = {"min_speech": min_speech, "min_pause": min_pause}
        changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        return self._assess(replace(heard, selection=replace(heard.selection, **changes)), text)

    def _assess(
        self, heard: AnalysedRecording, text: str | None, corrections: Corrections | None = None
    ) -> Assessment:
        self._check_fit(heard, text)
        blank = replace(
            self.blank(heard.file),
            language=heard.task.language,
            audio_s=round(heard.audio_s, 3),
            settings=self._settings(heard.selection),
        )
        if isinstance(heard.analyses, NoSpeech):
            return replace(
                blank, status="unscorable", reason=heard.analyses.reason, flags=heard.analyses.flags
            )
        assessment = scored(blank, self.active_model, heard, heard.analyses, text, corrections)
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
        except (AudioError, AnnotationError) as error:
            return replace(self.blank(_name_of(audio)), reason=str(error))

    def blank(self, file: str | None) -> Assessment:
        """An assessment with the status `error`, and no reason yet."""
        blank = Assessment(file, "error", self.model.name, self.model.scale, self.language, fast=self.fast)
        return replace(
            blank, calibrated=bool(self.model.calibration), settings=self._settings(self.selection)
        )

    def _settings(self, selection: Selection) -> dict[str, str | int | float]:
        """Those that are not the default, and that no other field of a result states."""
        given = {name: value for name, value in asdict(selection).items() if value not in (None, "main")}
        plain = {
            name: value if name == "speaker" else int(value) if name == "channel" else float(value)
            for name, value in given.items()
        }
        other = other_recogniser(self.asr, self.model.front_end.asr, self.language)
        return plain | ({"asr": public_name(other)} if other else {})

    def _task(self, language: str | None, text: str | None, selection: Selection) -> Task:
        """Whatever can be refused is refused before the slow part."""
        language = language_code(language or self.language)
        if text is not None:
            self._refuse_prompt_if_fast()
            check_prompt(text, language=language)
        return Task(language, text, selection.speaker, selection.from_s, selection.to_s)

    def _textgrid(self, annotations: Annotations | None, file: str | None) -> Annotations | None:
        if annotations is None or isinstance(annotations, bytes) or not os.path.isdir(annotations):
            return annotations
        names = (Path(file).stem, Path(file).name) if file else ("stdin",)
        return next(filter(None, (find_textgrid(annotations, name, file or "") for name in names)), None)

    def _listen(
        self,
        file: str | None,
        decoded: Audio,
        task: Task,
        selection: Selection,
        *,
        every_voice: bool,
        memo: Memo = NO_MEMO,
    ) -> AnalysedRecording:
        analyses = self._front_end(task.language).analyse(
            decoded.samples, task, every_voice=every_voice, memo=memo
        )
        # Clipping is known for the whole recording only, so a part gets its share.
        scored_s = min(task.to_s or math.inf, decoded.duration_s) - (task.from_s or 0)
        clipped_s = decoded.clipped_s and decoded.clipped_s * (scored_s / decoded.duration_s)
        settings = self.active_model.front_end
        return AnalysedRecording(
            file, task, settings, analyses, clipped_s, decoded.damaged, decoded.duration_s, selection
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


def _fast_head(model: Model) -> Model:
    if model.fast is None:
        cause = "its folder has no `fast`" if model.front_end.layers else "its features need the words"
        raise UsageError(f"{model.name} has no head for fast scoring: {cause}. Score without --fast")
    return model.fast


def _name_of(audio: AudioSource) -> str | None:
    return os.fsdecode(audio) if isinstance(audio, str | os.PathLike) else None
