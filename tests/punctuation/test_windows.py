import numpy as np
import pytest
from tokenizers import Tokenizer

from fluentia.text.punctuation.batches import WindowSampler
from fluentia.text.punctuation.corpus import UNKNOWN, LabelledText
from fluentia.text.punctuation.folder import TOKENIZER_FILE, find_folder
from fluentia.text.punctuation.marks import COMMA, PERIOD
from fluentia.text.punctuation.pieces import Pieces, WordSplitter
from fluentia.text.punctuation.windows import WINDOW, word_logits


@pytest.fixture(scope="module")
def splitter():
    return WordSplitter(Tokenizer.from_file(str(find_folder(None) / TOKENIZER_FILE)))


@pytest.mark.parametrize("total", [1, 2, 125, 126, 127, 221, 222, 223, 1000, 20_000])
def test_every_word_is_read_at_its_own_place_with_context_on_both_sides(splitter, total):
    def tag(rows):
        assert rows.shape[1] <= WINDOW
        return np.stack(np.broadcast_arrays(rows, rows[:, 1:2], rows[:, -2:-1], 0), axis=-1)

    places = np.arange(total)
    own, first, last, _ = word_logits(Pieces(places, places), splitter, tag, WINDOW).T
    assert np.array_equal(own, places)
    assert np.all(own - first >= np.minimum(places, 15))
    assert np.all(last - own >= np.minimum(places[::-1], 15))


def test_a_byte_level_vocabulary_gets_the_pieces_of_running_text():
    tokenizer = Tokenizer.from_pretrained("FacebookAI/roberta-base")
    splitter = WordSplitter(tokenizer)
    pieces = splitter.split(["We", "do", "n't", "play", "xylophones."])
    assert splitter.frame(pieces.ids[None])[0].tolist() == tokenizer.encode(" we don't play xylophones").ids


def test_training_windows_keep_labels_and_their_source_with_the_words(splitter):
    human = LabelledText.parse("Yes, we like xylophones. " * 100)
    pseudo = LabelledText.parse("No, they sing. " * 400)
    sampler = WindowSampler(
        splitter, *((splitter.split(text.words), text.labels) for text in (human, pseudo))
    )
    rng, decode = np.random.default_rng(0), splitter.tokenizer.decode
    whole_windows, shares = set(), []
    for _ in range(40):
        batch = sampler.draw(rng, tokens=1024, window=WINDOW, masking=0, mask_id=0)
        assert np.all(batch.labels[~batch.attended] == UNKNOWN)
        for label, is_pseudo, piece in [(COMMA, False, "yes"), (COMMA, True, "no"), (PERIOD, True, "sing")]:
            found = batch.ids[(batch.labels == label) & (batch.is_pseudo == is_pseudo)]
            assert np.all(found == splitter.tokenizer.token_to_id(piece))
        for ids, attended in zip(batch.ids, batch.attended, strict=True):
            whole_windows.add(decode(ids[attended].tolist(), skip_special_tokens=False))
        shares.append(batch.is_pseudo[batch.attended].mean())
    assert {"[CLS] yes we like xylophones [SEP]", "[CLS] no they sing [SEP]"} <= whole_windows
    assert any(window.startswith("[CLS] sing no") for window in whole_windows)
    assert 0.5 < np.mean(shares) < 0.8
