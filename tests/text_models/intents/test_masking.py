from random import Random

import numpy as np
import pytest

from fluentia.text.lexicon import pronounce
from fluentia.text_models.intents import PretrainingOptions
from fluentia.text_models.intents.masking import PHONEME_MASK, Masker

ROWS = 800
WORDS = ("snowboarders", "like", "marshmallows")
OTHER_WORDS = ("nobody", "likes", "broccoli")


@pytest.fixture
def mask(encoder):
    def pairs_of(sentences, **options):
        masker = Masker(encoder.vocabulary, {*WORDS, *OTHER_WORDS}, PretrainingOptions(**options), Random(0))
        pairs = masker.pairs(sentences)
        targets = np.full(pairs.ids.shape, -1)
        targets.flat[pairs.word_places] = np.array(masker.pieces)[pairs.word_targets]
        targets.flat[pairs.phoneme_places] = pairs.phoneme_targets
        return pairs, targets

    return pairs_of


def test_the_input_is_words_then_phonemes_and_the_targets_restore_it(mask, encoder):
    pairs, targets = mask([WORDS] * ROWS)
    pieces = [piece for word in WORDS for piece in encoder.vocabulary.pieces(word)]
    phonemes = b"".join(map(pronounce, WORDS))
    special = encoder.vocabulary.special
    assert (
        np.where(targets >= 0, targets, pairs.ids) == [special.start, *pieces, special.end, *phonemes]
    ).all()
    assert (pairs.is_phoneme.sum(1) == len(phonemes)).all()


def test_a_phoneme_has_its_words_position_and_its_own_place_in_that_word(mask, encoder):
    pairs, _ = mask([WORDS])
    firsts = np.cumsum([1, *(len(encoder.vocabulary.pieces(word)) for word in WORDS[:-1])])
    expected = [
        (first, at) for first, word in zip(firsts, WORDS, strict=True) for at in range(len(pronounce(word)))
    ]
    sounds = pairs.is_phoneme[0]
    assert list(zip(pairs.positions[0, sounds], pairs.within_word[0, sounds], strict=True)) == expected
    assert pairs.positions[0, ~sounds].tolist() == list(range((~sounds).sum()))


def test_another_sentences_phonemes_cover_as_many_words(mask):
    pairs, _ = mask([WORDS, ("we", "all", "like", "to", "go", "home")] * 100)
    for row in np.flatnonzero(pairs.aligned == 0):
        assert len(set(pairs.positions[row, pairs.is_phoneme[row]])) == (6 if row % 2 else 3)


def test_one_mod_hides_all_of_one_side_as_80_10_10(mask):
    pairs, targets = mask([WORDS] * ROWS, masking="oneMod")
    of_phonemes = (targets >= 0) & pairs.is_phoneme
    hides_words, hides_phonemes = ((targets >= 0) & ~pairs.is_phoneme).any(1), of_phonemes.any(1)
    assert (hides_words != hides_phonemes)[pairs.aligned < 0].all()
    assert (of_phonemes == pairs.is_phoneme)[hides_phonemes].all()
    assert (pairs.ids[of_phonemes] == PHONEME_MASK).mean() == pytest.approx(0.8, abs=0.05)
    assert (pairs.ids[of_phonemes] == targets[of_phonemes]).mean() == pytest.approx(0.1, abs=0.04)


def test_two_mod_hides_whole_words_on_both_sides(mask, encoder):
    pairs, targets = mask([WORDS] * ROWS, masking="twoMod", mask_rate=0.5)
    lengths = [
        1,
        *(len(encoder.vocabulary.pieces(word)) for word in WORDS),
        1,
        *map(len, map(pronounce, WORDS)),
    ]
    assert lengths[1] > 1
    for word in np.split(targets >= 0, np.cumsum(lengths)[:-1], axis=1):
        assert (word.all(1) == word.any(1)).all()
    hides_both = ((targets >= 0) & pairs.is_phoneme).any(1) & ((targets >= 0) & ~pairs.is_phoneme).any(1)
    assert hides_both.mean() > 0.4


def test_alignment_rows_say_whether_the_phonemes_are_the_sentence_s_own(mask):
    sentences = [WORDS, OTHER_WORDS] * 100
    pairs, _ = mask(sentences)
    assert set(pairs.aligned) >= {0, 1}
    for row in np.flatnonzero(pairs.aligned >= 0):
        own = list(b"".join(map(pronounce, sentences[row])))
        assert (pairs.ids[row, pairs.is_phoneme[row]].tolist() == own) == pairs.aligned[row]


def test_masked_word_training_alone_has_no_phonemes(mask):
    pairs, _ = mask([WORDS] * 100, objective="words")
    assert len(pairs.word_places) > 0
    assert not pairs.is_phoneme.any()
