"""An Assessment as a teacher reads it in a terminal."""

import textwrap
from collections.abc import Iterator

from fluentia.core.wording import clock, counted, listing, printable
from fluentia.features.timeline import Span
from fluentia.scoring.assessment import Assessment
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES
from fluentia.text.reading import Reading

_LABEL_WIDTH = 14
_MOST_STRETCHES = 12


def describe(assessment: Assessment, *, width: int = 100) -> str:
    lines = [printable(assessment.file or "recording")]
    for label, text in _rows(assessment):
        lines += textwrap.wrap(
            printable(text),
            max(width, 40),
            initial_indent=f"  {label} ".ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
        )
    return "\n".join(lines)


def marked_transcript(assessment: Assessment) -> str:
    """The words, with each pause's length, each filler and each turn of another voice in its place."""
    parts: list[tuple[Span, str]] = [(word, word.text) for word in assessment.words]
    parts += [(pause, f"[{pause.duration_s:.1f}s]") for pause in assessment.pauses]
    parts += [(filler, "(uh)") for filler in assessment.fillers]
    others = [voice for voice in assessment.voices if not voice.scored]
    parts += [(turn, f"[voice {voice.voice}]") for voice in others for turn in voice.turns]
    space = "" if assessment.language in WRITTEN_WITHOUT_SPACES else " "
    return space.join(text for _, text in sorted(parts, key=lambda part: part[0].start_s))


def _rows(assessment: Assessment) -> Iterator[tuple[str, str]]:
    if assessment.score is None or assessment.interval is None:
        yield assessment.status.capitalize(), assessment.reason or ""
        return
    features, (low, high) = assessment.features, assessment.interval
    meaning = f": {assessment.meaning}" if assessment.meaning else ""
    yield "Fluency", f"{assessment.score:.1f} out of {assessment.scale[1]:g}{meaning}"
    yield "", f"A panel of raters would most likely give {low:.1f} to {high:.1f} (90% interval)."
    for warning in assessment.warnings:
        yield "Warning", warning
    for index, voice in enumerate(assessment.voices if assessment.voices[1:] else ()):
        turns = listing([f"{clock(turn.start_s)} to {clock(turn.end_s)}" for turn in voice.turns], limit=6)
        yield "" if index else "Voices", f"{voice.voice}{' (scored)' if voice.scored else ''}: {turns}"
    for name, value in list(assessment.outputs.items())[1:]:
        yield name.replace("_", " ").capitalize(), f"{value:.1f}"
    yield "Rate", f"{_rate(assessment)}, over {features['duration_s']:.1f} s"
    longest = f", the longest {features['pause_max_s']:.1f} s" if assessment.pauses else ""
    inside = features.get("mid_clause_pause_count") if assessment.pauses else None
    placed = "" if inside is None else f"; {inside or 'none'} inside a clause"
    yield "Pauses", f"{len(assessment.pauses) or 'none'}{longest}{placed}"
    if not assessment.fast:
        yield "Transcript", marked_transcript(assessment)
    if assessment.intent_confidence is not None:
        slots = "".join(f"; {slot.name}: {slot.value}" for slot in assessment.slots)
        known = f"{assessment.intent} (confidence {assessment.intent_confidence:.2f}){slots}"
        yield "Intent", "none fits" if assessment.intent is None else known
    if len(assessment.stretches) > 1:
        yield "Over time", _over_time(assessment)
    if assessment.reading:
        yield from _reading_rows(assessment.reading)
    for index, remark in enumerate(assessment.feedback):
        yield "" if index else "To work on", remark.message
    if assessment.contributions:
        yield (
            "Points",
            ", ".join(f"{name} {points:+.2f}" for name, points in assessment.contributions.items()),
        )


def _rate(assessment: Assessment) -> str:
    features = assessment.features
    if assessment.fast:
        return f"{features['acoustic_articulation_rate']:.1f} syllables a second between pauses"
    words, syllables = 60 * features["words_per_s"], features["syllables_per_s"]
    return f"{words:.0f} words a minute, {syllables:.1f} syllables a second"


def _over_time(assessment: Assessment) -> str:
    """Each stretch's start and score. In a long recording, neighbours are averaged."""
    size = -(-len(assessment.stretches) // _MOST_STRETCHES)
    entries = []
    for first in range(0, len(assessment.stretches), size):
        group = assessment.stretches[first : first + size]
        score = sum(part.score * part.duration_s for part in group) / sum(part.duration_s for part in group)
        entries.append(f"{score:.1f} from {clock(group[0].start_s)}")
    return ", ".join(entries)


def _reading_rows(reading: Reading) -> Iterator[tuple[str, str]]:
    yield (
        "Reading",
        (
            f"{reading.words_correct_per_minute:.0f} words correct a minute; "
            f"{reading.completeness:.0%} of the prompt attempted"
        ),
    )
    for kind in ("omitted", "inserted", "repeated", "misread"):
        if words := getattr(reading, kind):
            yield "", f"{counted(len(words), 'word')} {kind}: {listing(words, limit=12)}"
