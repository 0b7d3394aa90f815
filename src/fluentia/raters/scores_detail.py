"""speechocean762's scores-detail.json: {"id": {"fluency": [one score a rater], ...}, ...}."""

import json
from typing import Any

from fluentia.errors import DataError
from fluentia.files import StrPath
from fluentia.raters.cell_checks import ScoreCells
from fluentia.tables import header_key, is_missing, read_text
from fluentia.tables.cells import clean_cell
from fluentia.wording import listing

_PROSODY = ("prosody", "prosodic")  # the corpus writes the second


class _Object(list[tuple[str, Any]]):
    """A JSON object as its pairs, so that an id given twice is seen and not overwritten."""


def read_scores_detail(
    path: StrPath, *, aspect: str, encoding: str | None, warnings: list[str]
) -> tuple[ScoreCells, list[str]]:
    """The score cells, and every id in the file. The k-th score of each list is by `raterk`."""
    content = read_text(path, encoding=encoding, warnings=warnings)
    try:
        document = json.loads(content, object_pairs_hook=_Object)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(document, _Object) or not all(isinstance(entry, _Object) for _, entry in document):
        raise DataError(f'{path} is not shaped like {{"id": {{"{aspect}": [8, 9, 7]}}, ...}}.')

    wanted = _PROSODY if header_key(aspect) in _PROSODY else (header_key(aspect),)
    ids, raters, texts = [], [], []
    for recording, entry in document:
        for scores in (value for key, value in entry if header_key(key) in wanted):
            for position, score in enumerate(scores if type(scores) is list else [scores], start=1):
                if not is_missing(text := clean_cell(str(score))):
                    ids.append(clean_cell(recording))
                    raters.append(f"rater{position}")
                    texts.append(text)
    if document and not texts:
        keys = listing([key for key, _ in document[0][1]])
        raise DataError(f"{path} has no {aspect!r} scores. Choose with --aspect: {keys}.")
    cells = ScoreCells(
        str(path), ids, raters, texts, lambda entry: f"{ids[entry]}, {aspect}, {raters[entry]}"
    )
    return cells, [clean_cell(recording) for recording, _ in document]
