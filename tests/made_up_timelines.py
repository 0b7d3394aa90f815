"""Timelines of free answers that no model made."""

import numpy as np

from fluentia.features.timeline import Pause, Timeline, Word

# One syllable each.
WORDS = """
    we went by train from home with my aunt and saw green hills then ate fish near this old church
    while dogs ran past us so fast that kids laughed but rain came down hard which made all our bags quite wet
""".split()  # noqa: SIM905


def answer(rate=2.0, pauses_s=(), *, count=60):
    """`rate` is in syllables a second between the pauses, which are spread evenly."""
    before = {count * (at + 1) // (len(pauses_s) + 1): length_s for at, length_s in enumerate(pauses_s)}
    words, pauses, at_s = [], [], 0.0
    for index, text in enumerate(np.random.default_rng(0).choice(WORDS, count).tolist()):
        if index in before:
            pauses.append(Pause(at_s, at_s := round(at_s + before[index], 3), "mid_clause"))
        words.append(Word(at_s, at_s := round(at_s + 1 / rate, 3), text, 0.9))
    return Timeline(0.0, at_s, tuple(pauses), tuple(words))
