"""How far a result may lie from the release's.

Cores with AVX2 and with AVX-512 round differently, and the recogniser's 8-bit arithmetic magnifies that.
Of 80 learners' clips, 12 got other words and 39 another score, by up to 0.11. A change of a thousandth in
each sample has as much effect. The recordings here were chosen because their words then stay the same, and
each tolerance is at least twice the largest difference that it made in them. Averages are held more tightly:
rounding moves a few values a long way, but a change in the code moves all of them.
"""

import statistics

TOLERANCES = {  # by a field's name, which its parts inherit
    **dict.fromkeys(("score", "prosody", "score_sd", "score_min", "score_max"), 0.12),
    **dict.fromkeys(("interval", "interval_low", "interval_high"), 0.16),
    "contributions": 0.03,
    "recogniser_confidence": 0.05,
    "pitch_range_semitones": 0.03,
    "words": 0.5,  # the times and confidence of one word
    **dict.fromkeys(("probabilities", "intents", "intent_confidence", "encoder"), 0.01),
}
MEDIAN_WORD_TOLERANCES = {"start_s": 0.03, "end_s": 0.03, "confidence": 0.06}
MEAN_SCORE_TOLERANCE = 0.02
ROUNDING = 0.0015  # for the other numbers, which do not pass through the recogniser


def differences(old, new, path="", tolerance=ROUNDING):
    """A line for each value of `old` that `new` lacks or alters. Fields that `new` adds do not count."""
    if isinstance(old, dict) and isinstance(new, dict):
        found = [f"{path}.{key} is gone" for key in old if key not in new]
        for key in filter(new.__contains__, old):
            if key == "reason" and old.get("status") == "error" and new[key]:
                continue  # an error's wording is no result
            if key == "feedback" and isinstance(new[key], list):
                found += _feedback_differences(old[key], new[key], f"{path}.{key}")
                continue
            found += differences(old[key], new[key], f"{path}.{key}", TOLERANCES.get(key, tolerance))
        return found
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        found = []
        for index, pair in enumerate(zip(old, new, strict=True)):
            found += differences(*pair, f"{path}[{index}]", tolerance)
        return found or (_drift(old, new, path) if path.endswith(".words") and old else [])
    if isinstance(old, float) and isinstance(new, float):
        same = abs(old - new) <= tolerance
    else:
        same = type(old) is type(new) and old == new
    return [] if same else [f"{path} was {old!r}, and is {new!r}"]


def _feedback_differences(old, new, path):
    """The wording is for people, and now names two faults at most. Its figures still hold."""
    remarks = {remark["feature"]: remark for remark in new}
    found = [f"{path} is empty"] if old and not new else []
    for remark in (remark for remark in old if remark["feature"] in remarks):
        figures = {key: remark[key] for key in ("value", "fluent_value")}
        found += differences(figures, remarks[remark["feature"]], path, TOLERANCES["recogniser_confidence"])
    return found


def _drift(old_words, new_words, path):
    found = []
    for key, tolerance in MEDIAN_WORD_TOLERANCES.items():
        pairs = zip(old_words, new_words, strict=True)
        if (move := statistics.median(abs(old[key] - new[key]) for old, new in pairs)) > tolerance:
            found.append(f"{path}: the median {key} moved by {move:.3f}")
    return found
