"""The one way from a recording to its Assessment."""

import os
import threading
from dataclasses import dataclass, replace

import numpy as np

from fluentia.audio.decode import AudioSource, load_audio
from fluentia.devices import DEVICES
from fluentia.errors import AudioError, UsageError
from fluentia.features.feedback import give_feedback
from fluentia.files import StrPath
from fluentia.scoring.assessment import Assessment, ScoredStretch
from fluentia.scoring.cautions import cautions, doubt
from fluentia.scoring.frontend import Analysis, FrontEnd, FrontEndSettings, NoSpeech
from fluentia.scoring.heads import TOP, Additive, Prediction, stretch_weights
from fluentia.scoring.model import Model, load_model, to_scale
from fluentia.scoring.prompt import reading_adjustment
from fluentia.speech.languages import WRITTEN_WITHOUT_SPACES, language_code
from fluentia.text.reading import check_prompt, compare_reading


@dataclass(frozen=True)
class Heard:
    """What the front end made of a recording. It holds no audio."""

    file: str | None
    language: str
    settings: FrontEndSettings
    analysis: Analysis | NoSpeech
    clipped_s: float
    damaged: bool


class Scorer:
    """Scores recordings with one model. Make it once, and call `score` from any thread.

    `model` is a model folder, or the name of a shipped model. `language` is the language spoken, by default
    the model's. `threads` caps the cores that one call uses. The recogniser loads at the first recording.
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
    ) -> None:
        if device not in DEVICES:
            raise UsageError(f"expected a device of {', '.join(DEVICES)}, received {device!r}")
        if device == "cuda":
            raise UsageError(
                "scoring runs on the CPU, so the device must be auto or cpu; CUDA is for training"
            )
        if threads is not None and threads < 1:
            raise UsageError(f"expected 1 or more threads, received {threads}")
        self.model = model if isinstance(model, Model) else load_model(model)
        self.language = self.model.front_end.language if language is None else language_code(language)
        self._threads = threads
        self._front_ends: dict[str, FrontEnd] = {}
        self._loading = threading.Lock()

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
            check_prompt(text, language=language_code(language or self.language))
        return self.assess(self.listen(audio, sample_rate, language=language), text=text)

    def listen(
        self, audio: AudioSource, sample_rate: int | None = None, *, language: str | None = None
    ) -> Heard:
        """The slow half of `score`. Its result can be assessed again, with another prompt or model."""
        language = language_code(language or self.language)
        decoded = load_audio(audio, sample_rate=sample_rate)
        analysis = self._front_end(language).analyse(decoded.samples)
        return Heard(
            _name_of(audio), language, self.model.front_end, analysis, decoded.clipped_s, decoded.damaged
        )

    def assess(self, heard: Heard, *, text: str | None = None) -> Assessment:
        """The quick half of `score`."""
        needed = self.model.front_end
        if needed.asr != heard.settings.asr or needed.layers not in ((), heard.settings.layers):
            raise UsageError(f"{self.model.name} needs its own recogniser's output: call its own `listen`")
        blank = self._blank(heard.file, heard.language)
        if isinstance(heard.analysis, NoSpeech):
            return replace(blank, status="unscorable", reason=heard.analysis.reason)
        return self._assess(blank, heard, heard.analysis, text)

    def try_score(self, audio: AudioSource, *, text: str | None = None) -> Assessment:
        """Like `score`, but a recording that cannot be read gives the status `error`, with its reason."""
        try:
            return self.score(audio, text=text)
        except AudioError as error:
            return replace(self._blank(_name_of(audio), self.language), reason=str(error))

    def _front_end(self, language: str) -> FrontEnd:
        with self._loading:
            if language not in self._front_ends:
                self._front_ends[language] = FrontEnd(
                    self.model.front_end, language=language, threads=self._threads
                )
            return self._front_ends[language]

    def _blank(self, file: str | None, language: str) -> Assessment:
        return Assessment(file, "error", self.model.name, self.model.scale, language)

    def _assess(self, blank: Assessment, heard: Heard, analysis: Analysis, text: str | None) -> Assessment:
        model, timeline = self.model, analysis.timeline
        rows = [stretch.features for stretch in analysis.stretches]
        summaries = np.array([stretch.summary for stretch in analysis.stretches])
        prediction = model.head.predict(summaries, model.features.apply(rows))
        weights = stretch_weights(rows)
        said = [word.text for word in timeline.words]
        reading = None
        if text is not None:
            reading = compare_reading(text, said, duration_s=timeline.duration_s, language=timeline.language)
        # What was learnt from one language's speakers says nothing of another's.
        own_language = timeline.language == model.front_end.language
        over_time = prediction.scores[:, 0]
        if reading and own_language:
            over_time = over_time + reading_adjustment(
                reading, float(weights @ over_time), model.reading_weights
            )
        capped = np.minimum(over_time, self._ceilings(rows))
        overall, spread = float(weights @ capped), float(weights @ prediction.spread) * doubt(analysis, model)
        score, low, high = (
            self._rounded(overall + spreads * spread) for spreads in (0, *model.interval_spreads)
        )
        prosody = None
        if model.prosody_scale:
            prosody = round(to_scale(float(weights @ prediction.scores[:, 1]), model.prosody_scale), 2)
        return replace(
            blank,
            status="scored",
            score=score,
            interval=(low, high),
            meaning=next((meaning for lowest, meaning in model.rubric if score >= lowest), None),
            prosody=prosody,
            features={name: round(value, 3) for name, value in analysis.features.items()},
            transcript=("" if timeline.language in WRITTEN_WITHOUT_SPACES else " ").join(said),
            words=tuple(replace(word, confidence=round(word.confidence, 3)) for word in timeline.words),
            pauses=timeline.pauses,
            fillers=timeline.fillers,
            stretches=tuple(
                ScoredStretch(stretch.span.start_s, stretch.span.end_s, self._rounded(float(value)))
                for stretch, value in zip(analysis.stretches, capped, strict=True)
            ),
            feedback=give_feedback(timeline, analysis.features, model.fluent_ranges if own_language else {}),
            contributions=self._contributions(prediction, weights, capped - over_time, score),
            reading=reading,
            warnings=tuple(
                cautions(analysis, model, reading, clipped_s=heard.clipped_s, damaged=heard.damaged)
            ),
        )

    def _ceilings(self, rows: list[dict[str, float]]) -> np.ndarray:
        if not self.model.hesitation_ceiling:
            return np.full(len(rows), np.inf)
        ratios, ceilings = zip(*self.model.hesitation_ceiling, strict=True)
        return np.asarray(np.interp([row["hesitation_ratio"] for row in rows], ratios, ceilings))

    def _rounded(self, head_score: float) -> float:
        return round(to_scale(head_score, self.model.scale), 2)

    def _contributions(
        self, prediction: Prediction, weights: np.ndarray, cut: np.ndarray, score: float
    ) -> dict[str, float] | None:
        """Points by cause, which add up to the score."""
        if not isinstance(self.model.head, Additive) or prediction.contributions is None:
            return None
        low, high = self.model.scale
        points = {"base": to_scale(float(self.model.head.base[0]), self.model.scale)}
        by_feature = (weights @ prediction.contributions * (high - low) / TOP).tolist()
        points |= zip(self.model.features.order, by_feature, strict=True)
        if cut.any():
            points["hesitation_ceiling"] = float(weights @ cut) * (high - low) / TOP
        if score in (low, high):
            points["end_of_scale"] = score - sum(points.values())
        return {name: round(value, 3) for name, value in points.items()}


def _name_of(audio: AudioSource) -> str | None:
    return os.fsdecode(audio) if isinstance(audio, str | os.PathLike) else None
