"""From punctuated and unpunctuated text to a punctuator's folder."""

import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from fluentia.devices import pick_device
from fluentia.errors import DataError, UsageError
from fluentia.files import StrPath, atomic_folder, real_path
from fluentia.self_training import SUPERVISED, self_train
from fluentia.text.punctuation.card import punctuator_card
from fluentia.text.punctuation.corpus import LabelledText, Source, read_labelled
from fluentia.text.punctuation.evaluation import evaluate_punctuator
from fluentia.text.punctuation.export import export_tagger
from fluentia.text.punctuation.fitting import Fitter
from fluentia.text.punctuation.folder import (
    CARD_FILE,
    GRAPH_FILE,
    SETTINGS_FILE,
    TOKENIZER_FILE,
    write_settings,
)
from fluentia.text.punctuation.metrics import Accuracy
from fluentia.text.punctuation.options import PunctuatorOptions
from fluentia.text.punctuation.punctuator import Punctuator
from fluentia.text.punctuation.tagger import Pretrained, Tagger, load_pretrained

logger = logging.getLogger(__name__)

_FEWEST_WORDS = 100
_HELD_OUT, _MOST_HELD_OUT = 0.1, 50_000  # a share of the words, and a count


@dataclass(frozen=True)
class TrainedPunctuator:
    validation: dict[str, Accuracy]  # of the saved model
    f1_by_round: tuple[float, ...]  # on validation; round 0 learnt from the punctuated text alone
    best_round: int


def train_punctuator(
    punctuated: Source,
    output: StrPath,
    options: PunctuatorOptions | None = None,
    *,
    unlabelled: Source = (),
    validation: Source = (),
    overwrite: bool = False,
    progress: bool = False,
    encoding: str | None = None,
) -> TrainedPunctuator:
    """Train a punctuator and write it to the folder `output`. Each text is a file or a list of files.

    With `unlabelled` text, whose own marks are ignored, it self-trains. Without `validation` text, the end of
    the punctuated text is held out. `encoding` is that of the files that are not Unicode.
    """
    options, folder = options or PunctuatorOptions(), real_path(output)
    _check_output(folder, overwrite)
    device = pick_device(options.device)
    labelled, held_out = _split(
        read_labelled(punctuated, encoding=encoding), read_labelled(validation, encoding=encoding)
    )
    extra = read_labelled(unlabelled, encoding=encoding).words
    settings = options.self_training if extra else SUPERVISED
    pretrained = load_pretrained(options.encoder)
    with atomic_folder(folder, replace=True) as draft:
        # A folder that cannot be written or an encoder that cannot be converted shows now, not hours later.
        _write_model(draft, Tagger(pretrained.encoder, pretrained.width), pretrained)
        logger.info("Training on %s punctuated words, on %s.", f"{len(labelled):,}", device.type)
        fitter = Fitter(
            pretrained, options, labelled=labelled, validation=held_out, unlabelled=extra, progress=progress
        )
        outcome = self_train(settings, fit=fitter.fit, label=fitter.label, judge=fitter.judge)
        accuracy = evaluate_punctuator(_write_model(draft, outcome.model, pretrained), held_out)
        facts = asdict(replace(options, self_training=settings)) | {
            "labelled_words": len(labelled),
            "unlabelled_words": len(extra),
            "validation_words": len(held_out),
            "f1_by_round": outcome.history,
            "best_round": outcome.best_round,
            "hardware": torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU",
        }
        del facts["about"]
        card = punctuator_card(folder.name, facts, accuracy, options.about)
        (draft / CARD_FILE).write_text(card, encoding="utf-8")
        write_settings(draft, pretrained.window, facts)
    return TrainedPunctuator(accuracy, outcome.history, outcome.best_round)


def _check_output(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Give the name of a folder to write")
    found = {file.name for file in folder.iterdir()} if folder.is_dir() else set()
    if found and (
        SETTINGS_FILE not in found or found - {SETTINGS_FILE, GRAPH_FILE, TOKENIZER_FILE, CARD_FILE}
    ):
        raise UsageError(f"{folder} holds files that are not a punctuator's. Give a new or empty folder")
    if found and not overwrite:
        raise UsageError(f"{folder} already holds a punctuator. Give another folder, or --overwrite")


def _split(labelled: LabelledText, validation: LabelledText) -> tuple[LabelledText, LabelledText]:
    if len(labelled) < _FEWEST_WORDS:
        raise DataError(
            f"expected at least {_FEWEST_WORDS} words of punctuated text, received {len(labelled)}."
        )
    part = "the validation text"
    if not validation.words:
        cut = len(labelled) - min(round(len(labelled) * _HELD_OUT), _MOST_HELD_OUT)
        labelled, validation = labelled[:cut], labelled[cut:]
        part = "the end of the text, which is held out for validation,"
    for text, name in ((labelled, "the text to train on"), (validation, part)):
        if not text.has_marks:
            raise DataError(f"{name} has no commas, periods or question marks.")
    return labelled, validation


def _write_model(folder: Path, tagger: Tagger, pretrained: Pretrained) -> Punctuator:
    export_tagger(tagger, pretrained.window, folder / GRAPH_FILE)
    pretrained.splitter.tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    write_settings(folder, pretrained.window, {})
    return Punctuator(folder)
