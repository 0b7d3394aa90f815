import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch

from fluentia.core.model_folder import CARD_FILE
from fluentia.core.self_training import SUPERVISED, SelfTraining
from fluentia.errors import UsageError
from fluentia.text_models.punctuation import Punctuator, PunctuatorOptions
from fluentia.text_models.punctuation.corpus import UNKNOWN, LabelledText
from fluentia.text_models.punctuation.fitting import Fitter, discriminative_loss
from fluentia.text_models.punctuation.marks import QUESTION
from fluentia.text_models.punctuation.punctuator import GRAPH_FILE, PUNCTUATOR
from fluentia.text_models.punctuation.tagger import load_pretrained
from fluentia.text_models.punctuation.training import train_punctuator

QUICK = {"steps": 25, "batch_tokens": 256, "learning_rate": 1e-3}


def without_marks(text):
    return re.sub("[,.?]", "", text)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, small_encoder, odd_text):
    from fluentia.apps.cli import main

    folder = tmp_path_factory.mktemp("training")
    (folder / "marked.txt").write_text(odd_text(100, seed=0))
    (folder / "plain.txt").write_text(without_marks(odd_text(200, seed=1)))
    arguments = [
        "--train",
        folder / "marked.txt",
        "--unlabelled",
        folder / "plain.txt",
        "-o",
        folder / "model",
    ]
    arguments += ["--encoder", small_encoder, "--device", "cpu", "--rounds", 1, "--pseudo-weight", 0.25]
    arguments += [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    assert main(["punctuate", *map(str, arguments)]) == 0
    return folder / "model"


def test_a_users_model_learns_the_users_marks(trained, odd_text):
    for sentences in (1, 60):
        text = odd_text(sentences, seed=2)
        assert Punctuator(trained).punctuate(without_marks(text)) == text


def test_the_folder_tells_how_it_was_trained_and_not_where(trained):
    facts = json.loads((trained / PUNCTUATOR.settings_file).read_bytes())["training"]
    assert (facts["labelled_words"], facts["validation_words"], facts["unlabelled_words"]) == (450, 50, 1000)
    assert (len(facts["f1_by_round"]), facts["self_training"]["pseudo_weight"]) == (2, 0.25)
    assert "| Unpunctuated words | 1,000 |" in (trained / CARD_FILE).read_text()
    assert Path(torch.__file__).parents[1].name.encode() not in (trained / GRAPH_FILE).read_bytes()


def test_a_model_is_not_replaced_unasked(trained):
    with pytest.raises(UsageError, match="--overwrite"):
        train_punctuator(trained.parent / "marked.txt", trained)


def test_a_student_starts_from_the_pretrained_encoder_and_learns_from_pseudo_labels(small_encoder, odd_text):
    pretrained, text = load_pretrained(small_encoder), LabelledText.parse(odd_text(50, seed=0))
    before = {name: values.clone() for name, values in pretrained.encoder.state_dict().items()}
    options = PunctuatorOptions(device="cpu", **QUICK)
    fitter = Fitter(pretrained, options, labelled=text, validation=text, unlabelled=["tuesday"] * 100)
    student = fitter.fit(np.full(100, QUESTION), SUPERVISED)
    assert np.all(fitter.label(student) == QUESTION)
    assert all(torch.equal(values, before[name]) for name, values in pretrained.encoder.state_dict().items())


def test_each_kind_of_label_has_its_own_weight_and_smoothing():
    logits = torch.randn(6, 4, generator=torch.Generator().manual_seed(0))
    labels, is_pseudo = torch.tensor([0, 2, UNKNOWN, 1, 3, 0]), torch.arange(6) >= 3
    human, pseudo = (
        torch.nn.functional.cross_entropy(
            logits[rows], labels[rows], reduction="sum", label_smoothing=smoothing
        )
        for rows, smoothing in ((slice(2), 0.1), (slice(3, 6), 0.3))
    )
    loss = discriminative_loss(logits, labels, is_pseudo, SelfTraining(0.25, 0.1, 0.3))
    assert loss == pytest.approx((human + 0.25 * pseudo) / (2 + 0.25 * 3))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_model_trained_on_cuda_runs_on_the_cpu(tmp_path, small_encoder, odd_text):
    marked, plain = (LabelledText.parse(odd_text(100, seed)) for seed in (0, 1))
    options = PunctuatorOptions(encoder=small_encoder, device="cuda", **QUICK)
    train_punctuator(marked, tmp_path, options, unlabelled=plain)
    assert torch.cuda.get_device_name() in (tmp_path / CARD_FILE).read_text()
    text = odd_text(60, seed=2)
    assert Punctuator(tmp_path).punctuate(without_marks(text)) == text
