import pytest

from fluentia.text.ipa import SOUNDS, sound_name
from fluentia.text.lexicon import PHONEMES, pronunciations


@pytest.mark.parametrize("phone", PHONEMES)
def test_each_phone_has_a_familiar_word_that_holds_it(phone):
    for sound in SOUNDS[phone]:
        assert phone in [said.rstrip("012") for said in pronunciations(sound.word)[0]]
    assert sound_name(phone, ipa=False).isascii()


def test_no_two_sounds_look_alike():
    symbols = [sound.ipa for sounds in SOUNDS.values() for sound in sounds]
    assert len(symbols) == len(set(symbols))
    assert sound_name("AH") == '/ʌ/ as in "cup" or /ə/ as in "about"'
