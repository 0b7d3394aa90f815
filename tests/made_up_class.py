"""A made-up class, as the lines of `batch`'s JSON and as its other outputs."""

from made_up_results import free_result, pronounced_result, unscorable_result

from fluentia.data.results import COLUMNS, flat_row, write_json_lines, writer_for

PROMPT = "We think Siobhan has cooked three big, very lovely meals."
NAMES = ("Zoë", "Ben", "Chen", "Dara", "Élif", "Femi", "Goran", "Hana", "Ivan", "June")

_FREE, _READ = free_result(words=[], pauses=[], fillers=[], stretches=[], feedback=[]), pronounced_result()
_FEATURES = {"word_count": 60, "duration_s": 40.0}


def answer(speaker, term, score, *, prompt=None, reach=0.7, take=1, **changes):
    """A free answer whose level follows its score, or a reading of `prompt`."""
    value = round(1 + 0.35 * score, 2)
    level = _FREE["level"] | {
        "value": value,
        "interval": [round(max(value - 1, 1), 2), round(min(value + 1, 5), 2)],
    }
    result = _READ if prompt else _FREE | {"level": level}
    interval = [round(max(score - reach, 0), 2), round(min(score + reach, 10), 2)]
    listed = {"file": f"{term}/{speaker}/{take}.wav", "id": f"{term}-{speaker}-{take}", "speaker": speaker}
    scored = {"score": score, "interval": interval, "outputs": {"fluency": score}, "features": _FEATURES}
    return result | scored | listed | {"prompt": prompt, "term": term} | changes


def two_terms():
    """Spring comes first in the table. Zoë rises by 3, Ben falls by 2, and the others gain 0.5."""
    records = []
    for at, name in enumerate(NAMES):
        before = 3 + at / 2
        records += [
            answer(name, "Spring 2026", before + {"Zoë": 3, "Ben": -2}.get(name, 0.5)),
            answer(name, "Autumn 2025", before),
            answer(name, "Spring 2026", 8.0, prompt=PROMPT, take=2),
        ]
    records[8] |= {"flags": ["too_short"], "score": 0.5, "outputs": {"fluency": 0.5}, "interval": [0, 1.2]}
    records[11] |= unscorable_result(file=records[11]["file"])
    return records


def written(path, records):
    own = {name: str for name in records[0] if name not in {*COLUMNS, *_FREE}}
    writer = writer_for(path)
    writer(path, {**COLUMNS, **own}, records if writer is write_json_lines else map(flat_row, records))
    return path
