"""An Assessment as a teacher reads it in a terminal."""

import textwrap
from collections.abc import Iterator

from fluentia.core.wording import clock, counted, listing, printable
from fluentia.data.results import WRONG_PHONE, Record, weak_words
from fluentia.features.level import Level
from fluentia.features.timeline import Repair, Span
from fluentia.reports.provenance import provenance
from fluentia.reports.sounds import CLEAR_PHONE
from fluentia.scoring.assessment import ATTEMPT_FLAGS, Assessment
from fluentia.text.ipa import SOUNDS, sound_name
from fluentia.text.languages import WRITTEN_WITHOUT_SPACES
from fluentia.text.reading import Reading

_LABEL_WIDTH = 14
_MOST_STRETCHES = 12
_MOST_WEAK_WORDS = 5
_MOST_REPAIRS = 8


def describe(assessment: Assessment, *, width: int = 100, encoding: str = "utf-8") -> str:
    """If `encoding` lacks IPA, sounds are named by their familiar words alone."""
    lines = [printable(assessment.file or "recording")]
    rows = [*_rows(assessment, ipa=_has_ipa(encoding)), ("Made by", provenance(assessment.to_dict()))]
    for label, text in rows:
        lines += textwrap.wrap(
            printable(text),
            max(width, 40),
            initial_indent=f"  {label} ".ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
        )
    return "\n".join(lines)


def marked_transcript(assessment: Assessment) -> str:
    """The words, with each pause's length, filler, wordless repair and other voice's turn in its place."""
    parts: list[tuple[Span, str]] = [(word, word.text) for word in assessment.words]
    parts += [(pause, f"[{pause.duration_s:.1f}s]") for pause in assessment.pauses]
    parts += [(filler, "(uh)") for filler in assessment.fillers]
    wordless = [repair for repair in assessment.repairs if not _first_try(repair, assessment)]
    parts += [(repair, f"({_kind(repair)})") for repair in wordless]
    others = [voice for voice in assessment.voices if not voice.scored]
    parts += [(turn, f"[voice {voice.voice}]") for voice in others for turn in voice.turns]
    space = "" if assessment.language in WRITTEN_WITHOUT_SPACES else " "
    return space.join(text for _, text in sorted(parts, key=lambda part: part[0].middle_s))


def _has_ipa(encoding: str) -> bool:
    try:
        "".join(sound.ipa for sounds in SOUNDS.values() for sound in sounds).encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def _rows(assessment: Assessment, *, ipa: bool) -> Iterator[tuple[str, str]]:
    if assessment.flagged:
        causes = ", ".join(
            f"{name} ({flag})" for flag, name in ATTEMPT_FLAGS.items() if flag in assessment.flags
        )
        yield "Flagged", f"{causes}. Listen before you give a mark."
    if assessment.score is None or assessment.interval is None:
        yield assessment.status.capitalize(), assessment.reason or ""
        return
    features = assessment.features
    marks = [_level_rows(assessment.level), _score_rows(assessment, assessment.score, assessment.interval)]
    for rows in reversed(marks) if assessment.calibrated else marks:
        yield from rows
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
    if assessment.repairs:
        yield "Repairs", _repairs(assessment)
    if not assessment.fast:
        yield "Transcript", marked_transcript(assessment)
    if assessment.intent_confidence is not None:
        slots = "".join(f"; {slot.name}: {slot.value}" for slot in assessment.slots)
        known = f"{assessment.intent} (confidence {assessment.intent_confidence:.2f}){slots}"
        yield "Intent", "none fits" if assessment.intent is None else known
    if len(assessment.stretches) > 1:
        yield "Over time", _over_time(assessment)
    if assessment.reading and not assessment.reading.off_script:
        yield from _reading_rows(assessment.reading)
        yield from _sound_rows(assessment, ipa=ipa)
    if assessment.strength:
        yield "Went well", assessment.strength.message
    for index, remark in enumerate(assessment.feedback):
        yield "" if index else "To work on", remark.message
    if assessment.contributions:
        yield (
            "Points",
            ", ".join(f"{name} {points:+.2f}" for name, points in assessment.contributions.items()),
        )


def _level_rows(level: Level | None) -> Iterator[tuple[str, str]]:
    if level is None:
        return
    yield "Level", f"{level.value:.1f} of 5: {level.meaning}"
    yield "", f"Most likely {level.interval[0]:.1f} to {level.interval[1]:.1f} (90% interval). {level.basis}"
    yield "", f"{'Measure':31}{'here':>6}  level 1     2     3     4     5"
    for one in level.measures:
        norms = "".join(f"{norm:6.1f}" for norm in one.norms)
        yield "", f"{one.label:31}{one.value:6.1f}   {norms}"


def _score_rows(
    assessment: Assessment, score: float, interval: tuple[float, float]
) -> Iterator[tuple[str, str]]:
    is_said = assessment.level and assessment.meaning == assessment.level.meaning
    meaning = f": {assessment.meaning}" if assessment.meaning and not is_said else ""
    if assessment.few_words:
        meaning = ", from too few words for a band"
    label, judge = ("Mark", "The teacher") if assessment.calibrated else ("Fluency", "A panel of raters")
    yield label, f"{score:.1f} out of {assessment.scale[1]:g}{meaning}"
    reach = f"{interval[0]:.1f} to {interval[1]:.1f} (90% interval)"
    yield (
        "",
        f"This is on the scale of read sentences: {reach}."
        if is_said
        else f"{judge} would most likely give {reach}.",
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


def _repairs(assessment: Assessment) -> str:
    entries = []
    for repair in assessment.repairs:
        said = _first_try(repair, assessment)
        entries.append(f"{_kind(repair)} at {clock(repair.start_s)}" + (f' ("{said}")' if said else ""))
    return listing(entries, limit=_MOST_REPAIRS)


def _kind(repair: Repair) -> str:
    return "self-correction" if repair.kind == "self_correction" else repair.kind.replace("_", " ")


def _first_try(repair: Repair, assessment: Assessment) -> str:
    space = "" if assessment.language in WRITTEN_WITHOUT_SPACES else " "
    words = (word for word in assessment.words if repair.holds(word))
    return space.join(word.text for word in words)


def _sound_rows(assessment: Assessment, *, ipa: bool) -> Iterator[tuple[str, str]]:
    if assessment.pronunciation is None:
        if assessment.language != "en":
            yield "Sounds", "not scored in this language"
        return
    yield "Sounds", f"pronunciation {assessment.pronunciation.score:.1f} out of 10"
    misread, accented = weak_words(assessment.to_dict())
    named = [*((word, True) for word in misread), *((word, False) for word in accented)]
    for word, is_misread in named[:_MOST_WEAK_WORDS]:
        verdict = "did not sound right" if is_misread else "is correct, with an accent"
        fault = _weakest_sound(word, is_misread=is_misread, ipa=ipa)
        yield "", f'"{word["text"]}" ({word["score"]:.1f}) {verdict}{fault and ": "}{fault}'


def _weakest_sound(word: Record, *, is_misread: bool, ipa: bool) -> str:
    phone = min(word["phones"], key=lambda phone: phone["score"], default=None)
    if phone is None or phone["score"] >= CLEAR_PHONE:
        return ""
    name, is_wrong = sound_name(phone["phone"], ipa=ipa), is_misread and phone["score"] < WRONG_PHONE
    if phone["heard"]:
        return (
            f"{name} {'sounded like' if is_wrong else 'was closer to'} {sound_name(phone['heard'], ipa=ipa)}"
        )
    return f"{name} was wrong or missing" if is_wrong else f"the least clear sound was {name}"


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
