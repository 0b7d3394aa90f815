import random

import pytest

from fluentia.text_models.punctuation import Punctuator, PunctuatorOptions


@pytest.fixture(scope="session")
def punctuator():
    return Punctuator()


@pytest.fixture(scope="session")
def small_encoder(tmp_path_factory):
    """The default encoder's first layer."""
    from transformers import AutoModel, AutoTokenizer

    folder, name = tmp_path_factory.mktemp("encoder"), PunctuatorOptions().encoder
    AutoModel.from_pretrained(name, num_hidden_layers=1).save_pretrained(folder)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def odd_text():
    """Text with marks where English has none, so that only a model trained on it can restore them."""

    def write(sentences, seed):
        choose = random.Random(seed).choice
        return " ".join(
            f"{choose(['The', 'A', 'My'])} {choose(['cat', 'teacher', 'zebra'])} "
            f"{choose(['likes,', 'sees,', 'drew'])} "
            f"{choose(['red', 'old'])} {choose(['boats?', 'xylophones.'])}"
            for _ in range(sentences)
        )

    return write
