"""Made-up results in the JSON form, for cases that the shipped model cannot be steered into."""

from fluentia.scoring.assessment import Assessment

MARKUP = "</script><img src=x onerror=alert(1)><!--<script>"


def span(start_s, end_s, **more):
    return {"start_s": start_s, "end_s": end_s, **more}


def word(text, start_s, end_s):
    return span(start_s, end_s, text=text, confidence=0.9)


def unscorable_result(**changes):
    blank = Assessment("answer.wav", "unscorable", "en-1", (0.0, 10.0), "en", reason="there is no speech")
    return blank.to_dict() | {"audio_s": 7.5} | changes


def fast_result(**changes):
    scored = {
        "status": "scored",
        "reason": None,
        "fast": True,
        "score": 6.42,
        "interval": [5.31, 7.48],
        "meaning": "a few pauses or repeats",
        "features": {"duration_s": 5.5, "pause_count": 2, "pause_max_s": 1.0},
        "pauses": [span(1.5, 2.4, position=None), span(3.0, 4.0, position=None)],
        "stretches": [span(0.5, 6.0, score=6.42)],
    }
    return unscorable_result(**scored | changes)


def scored_result(**changes):
    remark = {"feature": "hesitation_ratio", "message": "Hesitations take 20%.", "times": [span(1.5, 2.4)]}
    heard = {
        "fast": False,
        "features": fast_result()["features"] | {"words_per_s": 0.909},
        "transcript": "We cooked dinner. Then slept.",
        "words": [
            word("We", 0.5, 1.0),
            word("cooked", 1.0, 1.5),
            word("dinner.", 2.4, 3.0),
            word("Then", 4.0, 4.5),
            word("slept.", 5.0, 6.0),
        ],
        "pauses": [span(1.5, 2.4, position="mid_clause"), span(3.0, 4.0, position="boundary")],
        "fillers": [span(4.5, 5.0)],
        "feedback": [remark],
    }
    return fast_result(**heard | changes)


def long_result(minutes):
    """The scored result, said again every six seconds."""
    once, starts_s = scored_result(), range(0, 60 * minutes, 6)

    def repeated(spans):
        return [part | span(part["start_s"] + at, part["end_s"] + at) for at in starts_s for part in spans]

    spans = {name: repeated(once[name]) for name in ("words", "pauses", "fillers", "stretches")}
    return once | spans | {"audio_s": 60.0 * minutes}
