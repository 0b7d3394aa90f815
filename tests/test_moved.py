"""An old import path gives the very objects of the new one."""

import subprocess
import sys
from importlib import import_module

import pytest

from fluentia.moved import MOVED

INSIDE_PACKAGES = {
    "fluentia.text.intents.options": "fluentia.text_models.intents.options",
    "fluentia.text.punctuation.marks": "fluentia.text_models.punctuation.marks",
}


@pytest.mark.parametrize(("old", "new"), (MOVED | INSIDE_PACKAGES).items())
def test_an_old_name_is_the_same_module(old, new):
    assert import_module(old) is import_module(new)
    assert import_module(old).__name__ == import_module(old).__spec__.name == new


def test_every_form_of_import_works_before_the_new_name_is_used():
    program = """
import fluentia.text.punctuation.options
from fluentia import files
from fluentia.text import intents
from fluentia.training.corpus import read_corpus

import fluentia.core.files, fluentia.data.corpus, fluentia.text_models.intents
from fluentia.text_models.punctuation import PunctuatorOptions

assert fluentia.text.punctuation.options.PunctuatorOptions is PunctuatorOptions
assert (files, intents) == (fluentia.core.files, fluentia.text_models.intents)
assert read_corpus is fluentia.data.corpus.read_corpus
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("name", ["fluentia.text.intents.nothing", "fluentia.filestore", "fluentia.speech"])
def test_what_never_was_public_is_not_found(name):
    with pytest.raises(ModuleNotFoundError):
        import_module(name)
