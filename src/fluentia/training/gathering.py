"""From rated recordings to the examples that a head is fitted on."""

from dataclasses import dataclass, replace

from fluentia.errors import DataError
from fluentia.features.measures import without_words
from fluentia.training.extraction import Example, Extractor, Unusable
from fluentia.training.recording import Recording
from fluentia.training.views import View, plan_views
from fluentia.wording import counted, listing

FEWEST_RECORDINGS = 20
FEWEST_SPEAKERS = 3


@dataclass(frozen=True)
class Gathered:
    """`examples[i]` is the clean `recordings[i]`; the altered views follow."""

    recordings: list[Recording]
    examples: list[Example]
    excluded: dict[str, str]  # id → reason

    @property
    def clean(self) -> list[Example]:
        return self.examples[: len(self.recordings)]

    def followed_by(self, other: "Gathered") -> "Gathered":
        count, shift = len(other.recordings), len(self.recordings)
        moved = [
            replace(one, view=replace(one.view, sources=tuple(source + shift for source in one.view.sources)))
            for one in other.examples
        ]
        examples = self.clean + moved[:count] + self.examples[shift:] + moved[count:]
        return Gathered(self.recordings + other.recordings, examples, self.excluded | other.excluded)

    def as_heard_fast(self) -> "Gathered":
        """As a fast front end gives them: extraction made both summaries, so nothing is heard again."""
        examples = [
            replace(
                one,
                summaries=one.coarse_summaries,
                stretch_features=list(map(without_words, one.stretch_features)),
                features=without_words(one.features),
                words=[],
            )
            for one in self.examples
        ]
        return replace(self, examples=examples)


def speaker_of(recording: Recording) -> str:
    return recording.speaker or f"the speaker of {recording.id}"


def check_enough(recordings: list[Recording], excluded: dict[str, str]) -> None:
    speakers = {speaker_of(recording) for recording in recordings}
    if len(recordings) < FEWEST_RECORDINGS or len(speakers) < FEWEST_SPEAKERS:
        left_out = listing([f"{name} ({reason})" for name, reason in excluded.items()], limit=5)
        raise DataError(
            f"training needs at least {FEWEST_RECORDINGS} rated recordings by {FEWEST_SPEAKERS} speakers, "
            f"and there are {counted(len(recordings), 'recording')} by {counted(len(speakers), 'speaker')}."
            + (f" Left out: {left_out}." if excluded else "")
        )


def gather(
    recordings: list[Recording], extractor: Extractor, *, copies: int, seed: int, rated: bool = True
) -> Gathered:
    if rated:
        check_enough(recordings, {})
    views = [View("clean", (index,)) for index in range(len(recordings))]
    results = extractor.extract(
        views,
        [recording.path for recording in recordings],
        label="Recordings" if rated else "Unrated recordings",
    )
    kept, clean, excluded = [], list[Example](), {}
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, Unusable):
            excluded[recording.id] = result.reason
        else:
            kept.append(recording)
            clean.append(replace(result, view=View("clean", (len(clean),))))
    if rated:
        check_enough(kept, excluded)
    durations_s = [example.features["duration_s"] for example in clean]
    views = plan_views([speaker_of(recording) for recording in kept], durations_s, copies=copies, seed=seed)
    altered = extractor.extract(views, [recording.path for recording in kept], label="Altered copies")
    return Gathered(kept, clean + [example for example in altered if isinstance(example, Example)], excluded)
