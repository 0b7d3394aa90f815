import numpy as np
import pytest
from made_up_sounds import heard

from fluentia.acoustic.whisper.recogniser import TimedWord, Transcription
from fluentia.scoring.verbatim import verbatim

MY_SISTER_SINGS = "M AY S IH S T ER S IH NG Z"


def checked(text, script, decoded_anew=""):
    def timed(words):
        return [TimedWord(word, 0, 1, 0.9) for word in words.split()]

    sounds = heard(script)
    written = Transcription(timed(text), [], 0, 0.0, looped=False, has_words=bool(text))
    return verbatim(written, sounds, np.repeat(sounds.speech, 2), lambda steps: timed(decoded_anew))


@pytest.mark.parametrize(
    ("written", "script", "said"),
    [
        ("my sister sings my sister sings", MY_SISTER_SINGS, "my sister sings"),
        ("my sister sings thanks for watching", MY_SISTER_SINGS, "my sister sings"),
        ("my sister sings", f"{MY_SISTER_SINGS} _ {MY_SISTER_SINGS}", "my sister sings my sister sings"),
        ("he took one", "HH IY T EY K _ T UH K W AH N", "he take, took one"),
        ("he went to the shop", "HH IY W EH N T T UW SH AA P", "he went to the shop"),  # swallowed, perhaps
    ],
)
def test_words_follow_the_sounds(written, script, said):
    assert " ".join(word.text for word in checked(written, script).words) == said


@pytest.mark.parametrize(("decoded", "count"), [("played golf", 5), ("thank you", 3)])
def test_speech_that_was_passed_over_is_decoded_anew_and_kept_if_it_fits(decoded, count):
    assert len(checked("my sister sings", f"{MY_SISTER_SINGS} _ P L EY D G AA L F", decoded).words) == count


def test_speech_with_no_words_is_still_speech_and_a_laugh_is_not():
    assert checked("", "B L IH K AE T").has_words
    assert not checked("", "HH AA HH AA HH AA HH AA").has_words
