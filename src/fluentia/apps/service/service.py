"""What uploads and streams share: one scorer, its workers, and the limits."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from functools import partial

import numpy as np

from fluentia.apps.service.capacity import Deadlines, Places, Workers, now
from fluentia.apps.service.metrics import Endpoint, Metrics
from fluentia.apps.service.refusals import shutting_down
from fluentia.apps.service.selection import score_all
from fluentia.apps.service.settings import Settings
from fluentia.audio import SAMPLE_RATE
from fluentia.audio.decode import load_audio
from fluentia.core.memo import NO_MEMO, Memo
from fluentia.errors import AudioError, UsageError
from fluentia.scoring.assessment import Assessment
from fluentia.scoring.scorer import Scorer
from fluentia.scoring.selection import Selection
from fluentia.text.languages import language_code

_POLL_S = 0.05


class Service:
    def __init__(self, scorer: Scorer, settings: Settings) -> None:
        self.scorer, self.settings = scorer, settings
        workers = settings.workers or scorer.concurrency
        self.workers = Workers(workers)
        # Updates queue here and not at the workers, where a result then waits for one round of them at most.
        self.update_turns = asyncio.Semaphore(workers)
        self.deadlines = Deadlines(settings)
        self.uploads = Places(workers + settings.max_queue, "the queue is full. Try again shortly")
        self.streams = Places(settings.max_streams, "too many streams are open. Try again shortly")
        self.metrics = Metrics(self.uploads, self.streams)
        self._languages = {scorer.language}

    def prepare(self, text: str | None = None, language: str | None = None) -> None:
        """Load the language's recogniser and check the options, by scoring a moment of silence."""
        score_all(self.scorer, np.zeros(SAMPLE_RATE // 100), SAMPLE_RATE, text=text, language=language)

    def admit_language(self, language: str | None) -> None:
        """Each language's recogniser stays loaded, so clients may not ask for one after another."""
        wanted = self._languages | {language_code(language or self.scorer.language)}
        if len(wanted) > self.settings.max_languages:
            raise UsageError(
                f"the service has no room for another language: it has {', '.join(sorted(self._languages))}. "
                "Start it with a larger --max-languages"
            )
        self._languages = wanted

    def check_open(self) -> None:
        if self.deadlines.closing:
            raise shutting_down()

    async def assess(
        self,
        endpoint: Endpoint,
        file: bytes,
        selection: Selection,
        *,
        text: str | None,
        language: str | None,
        annotations: bytes | None = None,
        memo: Memo = NO_MEMO,
    ) -> Assessment:
        began = now()
        assessment = await self.workers.run(
            partial(self._assess, file, selection, text, language, annotations, memo)
        )
        self.metrics.result_seconds.labels(endpoint).observe(now() - began)
        return assessment

    def rehearse(
        self, file: bytes, selection: Selection, text: str | None, language: str | None, memo: Memo
    ) -> None:
        """Score the start of a stream only to fill `memo`."""
        with suppress(AudioError):  # the part to be scored may be still to come
            self.scorer.score(file, text=text, language=language, _memo=memo, **asdict(selection))

    async def drain(self) -> None:
        """Take nothing new, and return when all that was taken has its answer."""
        self.deadlines.begin_closing()
        while self.uploads.taken or self.streams.taken:
            await asyncio.sleep(_POLL_S)

    def _assess(
        self,
        file: bytes,
        selection: Selection,
        text: str | None,
        language: str | None,
        annotations: bytes | None,
        memo: Memo,
    ) -> Assessment:
        audio = load_audio(file, max_duration_s=self.settings.max_duration_s, channel=selection.channel)
        assessment = self.scorer.score(
            audio, text=text, language=language, annotations=annotations, _memo=memo, **asdict(selection)
        )
        self.metrics.assessments.labels(assessment.status).inc()
        self.metrics.audio_seconds.inc(audio.duration_s)
        return assessment
