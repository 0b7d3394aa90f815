"""How well a punctuator restores the marks of punctuated text."""

from fluentia.errors import DataError
from fluentia.text.punctuation.corpus import Source, read_labelled
from fluentia.text.punctuation.metrics import Accuracy, accuracies, confusion
from fluentia.text.punctuation.punctuator import Punctuator


def evaluate_punctuator(
    punctuator: Punctuator, source: Source, *, encoding: str | None = None
) -> dict[str, Accuracy]:
    """For `comma`, `period`, `question` and `overall`. The text is read as one passage."""
    text = read_labelled(source, encoding=encoding)
    if not text.has_marks:
        raise DataError(
            "the text has no commas, periods or question marks to compare with. Give punctuated text"
        )
    return accuracies(confusion(text.labels, punctuator.probabilities(text.words).argmax(axis=1)))
