"""Where a prompt's punctuation puts the ends of clauses among the words that were heard."""

import re
from itertools import pairwise

from fluentia.text.reading import Reading

_MARKS = ",.;:?!…()—–。、，；：？！،؛؟।"  # noqa: RUF001
_CLOSING = re.compile(rf"(?:[{_MARKS}]|\s-|--)\W*$")
_TITLE = re.compile(r"(?i)\W*(mr|mrs|ms|dr|prof|st|mme|mlle|e\.g|i\.e|vs)\.")


def prompt_clause_ends(prompt: str, reading: Reading) -> dict[int, bool]:
    """Whether a clause ends after a heard word, by that word's index, for those that the prompt can decide.

    A prompt with no punctuation decides none, and nor does one that the answer does not follow.
    """
    closes = _closing_words(prompt, [word.text for word in reading.alignment])
    if reading.off_script or not any(closes):
        return {}
    attempts = [
        (place, word.heard_index, word.last_heard_index)
        for place, word in enumerate(reading.alignment)
        if word.heard_index is not None and word.last_heard_index is not None
    ]
    ends = {index: False for _, first, last in attempts for index in range(first, last)}
    for (place, _, last), (next_place, next_first, _) in pairwise([*attempts, (len(closes), -1, -1)]):
        skipped = closes[place:next_place] if next_first >= 0 else closes[place : place + 1]
        if last != next_first:  # else one heard word, such as "it's", stands for both
            ends[last] = any(skipped)
    # Whichever copy of a repeated word the alignment took, a pause between the two is a false start.
    return {extra.heard_index: False for extra in reading.extra_words if extra.status == "repeated"} | ends


def _closing_words(prompt: str, words: list[str]) -> list[bool]:
    """A mark may stand apart from its word, as in French, or open the next one, as a bracket does."""
    starts, position = [], 0
    for word in words:
        starts.append(prompt.index(word, position))
        position = starts[-1] + len(word)
    closes = []
    for word, (start, end) in zip(words, pairwise([*starts, len(prompt)]), strict=True):
        is_title = bool(_TITLE.fullmatch(word)) and end < len(prompt)
        closes.append(
            prompt.startswith("(", end) or bool(_CLOSING.search(prompt[start:end]) and not is_title)
        )
    return closes
