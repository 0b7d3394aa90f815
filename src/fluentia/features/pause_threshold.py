"""A timeline under another least length of a pause than the model's own."""

from collections.abc import Sequence
from dataclasses import replace

from fluentia.features.boundaries import with_positions_from_marks
from fluentia.features.timeline import Pause, Span, SpanKind, Timeline


def with_min_pause(timeline: Timeline, least_s: float) -> Timeline:
    """A shorter silence counts as speech."""
    added = [Pause(one.start_s, one.end_s) for one in timeline.short_silences if one.duration_s >= least_s]
    # The recogniser's word may reach across such a silence.
    added = [pause for pause in added if not any(map(pause.covers, (*timeline.words, *timeline.fillers)))]
    kept = [pause for pause in timeline.pauses if pause.duration_s >= least_s]
    words = outside(timeline.words, added)
    ends = (new for old, new in zip(timeline.words, words, strict=True) if old in timeline.sentence_ends)
    changed = replace(
        timeline,
        pauses=tuple(sorted([*kept, *added], key=lambda pause: pause.start_s)),
        words=words,
        fillers=outside(timeline.fillers, added),
        sentence_ends=frozenset(ends),
    )
    return with_positions_from_marks(changed)


def outside(spans: Sequence[SpanKind], pauses: Sequence[Span]) -> tuple[SpanKind, ...]:
    """A span that a pause overlaps keeps its longer side."""

    def trimmed(span: SpanKind) -> SpanKind:
        for pause in filter(span.overlaps, pauses):
            if pause.start_s - span.start_s >= span.end_s - pause.end_s:
                span = replace(span, end_s=min(pause.start_s, span.end_s))
            else:
                span = replace(span, start_s=max(pause.end_s, span.start_s))
        return span

    return tuple(map(trimmed, spans))
