"""What held a score back: the measures outside the range of the training corpus's fluent speakers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fluentia.core.wording import clock, counted
from fluentia.features.measures import hesitations_s
from fluentia.features.timeline import Span, Timeline

COMPARED_FEATURES = (
    "hesitation_ratio",
    "mid_clause_pauses_per_min",
    "articulation_rate",
    "mean_length_of_run",
    "repetitions_per_min",
    "fillers_per_min",
    "recogniser_confidence",
)
_MOST_TIMES = 3
_LEAST_RATE_PER_MIN = 2  # one slip in a long answer is worth no remark
_LEAST_HESITATION_RATIO = 0.08


@dataclass(frozen=True)
class Feedback:
    feature: str
    value: float
    fluent_value: float  # the median of the fluent speakers
    message: str
    times: tuple[Span, ...] = ()


def give_feedback(
    timeline: Timeline, features: Mapping[str, float], fluent_ranges: Mapping[str, Sequence[float]]
) -> tuple[Feedback, ...]:
    """`fluent_ranges` holds each feature's 10th, 50th and 90th percentile among fluent speakers."""
    if not fluent_ranges:
        return ()
    remarks = []

    def above(name: str, least: float) -> bool:
        return (
            name in features and name in fluent_ranges and features[name] > max(fluent_ranges[name][2], least)
        )

    def below(name: str) -> bool:
        return features[name] < fluent_ranges[name][0]

    def remark(name: str, template: str, spans: Sequence[Span] = ()) -> None:
        value, fluent = features[name], fluent_ranges[name][1]
        times = tuple(Span(span.start_s, span.end_s) for span in spans[:_MOST_TIMES])
        listed = ", ".join(f"{span.duration_s:.1f} s at {clock(span.start_s)}" for span in times)
        message = template.format(value=value, fluent=fluent, times=listed)
        remarks.append(Feedback(name, round(value, 3), fluent, message, times))

    if above("hesitation_ratio", _LEAST_HESITATION_RATIO):
        ranked = sorted(zip(hesitations_s(timeline), timeline.pauses, strict=True), key=lambda pair: -pair[0])
        remark(
            "hesitation_ratio",
            "Hesitations take {value:.0%} of the time; for fluent speakers, {fluent:.0%}. Worst: {times}.",
            [pause for hesitation_s, pause in ranked if hesitation_s],
        )
    # The punctuator misses some boundaries, so such pauses are named only once hesitations are a fault.
    if remarks and "mid_clause_pauses_per_min" in fluent_ranges and features.get("mid_clause_pause_count"):
        inside = [pause for pause in timeline.pauses if pause.position == "mid_clause"]
        remark(
            "mid_clause_pauses_per_min",
            f"{counted(len(inside), 'pause')} inside a clause, where listeners notice pauses most: "
            "{times}. Try to pause where a comma or a period would be.",
            sorted(inside, key=lambda pause: -pause.duration_s),
        )
    if below("articulation_rate"):
        remark(
            "articulation_rate",
            "The words come slowly: {value:.1f} syllables a second between pauses; "
            "fluent speakers say {fluent:.1f}.",
        )
    if timeline.pauses and below("mean_length_of_run"):
        remark(
            "mean_length_of_run",
            "The speech comes in short runs: {value:.1f} syllables between pauses; "
            "fluent speakers manage {fluent:.1f}.",
        )
    if above("repetitions_per_min", _LEAST_RATE_PER_MIN):
        repeats = counted(int(features["repetition_count"]), "repetition")
        remark("repetitions_per_min", f"{repeats} of a word or phrase.")
    if above("fillers_per_min", _LEAST_RATE_PER_MIN):
        remark(
            "fillers_per_min",
            f"{counted(len(timeline.fillers), 'filled pause')} (uh, um). Longest: {{times}}.",
            sorted(timeline.fillers, key=lambda filler: -filler.duration_s),
        )
    if below("recogniser_confidence"):
        remark(
            "recogniser_confidence",
            "The words are hard to make out: the recogniser is {value:.0%} sure; "
            "for fluent speakers, {fluent:.0%}.",
        )
    return tuple(remarks)
