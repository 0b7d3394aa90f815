"""Recordings and made-up results with several voices."""

import numpy as np
from made_up_results import scored_result, span, word
from recordings import RATE, speech

MODEL = None  # the default, which tells voices apart


def interrupted_pupil():
    """The pupil's two sentences, with the other voice between them."""
    both = speech("name_then_pupil")
    name, first, second = (
        both[round(a * RATE) : round(b * RATE)] for a, b in ((0, 2.3), (6, 11.1), (11.1, 14))
    )
    return np.concatenate([first, name, second])


def voice(number, scored, *turns):
    speech_s = sum(end_s - start_s for start_s, end_s in turns)
    return {"voice": number, "scored": scored, "speech_s": speech_s, "turns": [span(*one) for one in turns]}


def interview_result(**changes):
    """Voice 1 asks, voice 3 cuts in, and voice 2 is scored."""
    heard = {
        "audio_s": 14.0,
        "transcript": "We cooked dinner. Then slept.",
        "words": [
            word("We", 3.0, 3.5),
            word("cooked", 3.5, 4.0),
            word("dinner.", 5.0, 6.0),
            word("Then", 11.0, 11.5),
            word("slept.", 11.5, 13.0),
        ],
        "pauses": [span(4.0, 5.0, position="mid_clause")],
        "fillers": [],
        "feedback": [],
        "stretches": [span(3.0, 6.0, score=6.0), span(11.0, 13.0, score=7.0)],
        "flags": ["second_voice"],
        "warnings": ["There are 3 voices."],
        "voices": [
            voice(1, False, (0.5, 2.0)),
            voice(2, True, (3.0, 6.0), (11.0, 13.0)),
            voice(3, False, (7.0, 10.0)),
        ],
    }
    return scored_result(**heard | changes)


def together_result():
    """Two voices, scored as one."""
    return scored_result(voices=[voice(1, True, (0.5, 3.0)), voice(2, True, (4.0, 6.0))])
