"""`fluentia intent`: train a model of intents and slots, use it, or pre-train its encoder."""

import argparse
import json
import sys
from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path

from fluentia.apps.cli.options import ExpandWildcards, add_checkpoint_option, add_encoding_option
from fluentia.core.devices import DEVICES
from fluentia.core.version import __version__
from fluentia.core.wording import counted, listing, printable
from fluentia.errors import DataError, UsageError
from fluentia.tables import read_table, read_text
from fluentia.tables.text import split_lines, stream_lines
from fluentia.text_models.intents import (
    IntentModel,
    IntentOptions,
    PretrainingOptions,
    Understanding,
    pretrain_encoder,
    train_intents,
)
from fluentia.text_models.intents.examples import NO_INTENT, TEXT_COLUMNS
from fluentia.text_models.intents.options import MASKINGS, OBJECTIVES

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", required=True, metavar="ACTION")
    for name, summary, add_its_arguments, action in (
        ("train", "train a model on example answers", _add_train_arguments, _train),
        ("predict", "give the intent and slots of each line", _add_predict_arguments, _predict),
        ("pretrain", "teach a BERT-like encoder how words sound", _add_pretrain_arguments, _pretrain),
    ):
        command = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        add_its_arguments(command)
        add_encoding_option(command)
        command.set_defaults(action=action)


def run(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _add_train_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a CSV, TSV or xlsx table: text, intent and optional slots")
    _add_training_arguments(parser)
    add("--phoneme-weight", type=float, metavar="W", help="beside 1 for the word (default: %(default)s)")
    add(
        "--pattern-weight", type=float, metavar="W", help="of the linear model, 0 to 1 (default: %(default)s)"
    )
    add("--mishearing", type=float, metavar="RATE", help="simulated errors a word (default: %(default)s)")
    add("--no-refuse", dest="refuse", action="store_false", help="always give the nearest intent, never none")
    parser.set_defaults(**vars(IntentOptions()))


def _add_pretrain_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "texts",
        type=Path,
        nargs="+",
        action=ExpandWildcards,
        metavar="TEXT",
        help="files of plain English text",
    )
    _add_training_arguments(parser)
    add("--objective", choices=OBJECTIVES, help="joint is the paper's three losses (default: %(default)s)")
    add("--masking", choices=MASKINGS, help="mask words or phonemes, or both (default: %(default)s)")
    add("--mask-rate", type=float, metavar="RATE", help="default: 1 for oneMod, otherwise 0.15")
    add_checkpoint_option(parser)
    parser.set_defaults(**vars(PretrainingOptions()))


def _add_training_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--overwrite", action="store_true", help="replace a model that is in that folder")
    add("--encoder", metavar="NAME", help="a hub name or a folder to start from (default: %(default)s)")
    add("--steps", type=int, metavar="N", help="batches to train on")
    add("--batch-size", type=int, metavar="N", help="sentences a batch")
    add("--learning-rate", type=float, metavar="RATE", help="default: %(default)s")
    add("--device", choices=DEVICES, help="auto is CUDA if there is one")
    add("--seed", type=int, help="default: %(default)s")


def _add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="a folder made by `fluentia intent train`")
    add("file", nargs="?", default="-", metavar="FILE", help="an answer a line, or a table (default: stdin)")
    add("--json", action="store_true", help="print one JSON object a line")
    add("--column", metavar="NAME", help="the column of a table that holds the answers (default: text)")


def _train(args: argparse.Namespace) -> int:
    options = IntentOptions(**{option.name: getattr(args, option.name) for option in fields(IntentOptions)})
    labels = train_intents(
        args.data, args.output, options, overwrite=args.overwrite, progress=True, encoding=args.encoding
    )
    print(f"Learnt {counted(len(labels.intents), 'intent')}:")
    for intent, slots in labels.slots_by_intent.items():
        print(printable(f"  {intent}: {listing(slots)}" if slots else f"  {intent}"))
    print(f"Wrote {args.output}. Use it with `fluentia intent predict` or `fluentia score --intents`.")
    return 0


def _pretrain(args: argparse.Namespace) -> int:
    options = PretrainingOptions(
        **{part.name: getattr(args, part.name) for part in fields(PretrainingOptions)}
    )
    lines = [line for path in args.texts for line in read_text(path, encoding=args.encoding).splitlines()]
    losses = pretrain_encoder(
        lines, args.output, options, overwrite=args.overwrite, progress=True, checkpoint=args.checkpoint
    )
    print("Final losses:", ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items()))
    print(f"Wrote {args.output}. Use it with `fluentia intent train --encoder`.")
    return 0


def _predict(args: argparse.Namespace) -> int:
    answers = _answers(args.file, args.column, args.encoding)
    model = IntentModel(args.model)
    failed = False
    for number, text in enumerate(answers, start=1):
        understanding, reason = Understanding(None, 0.0, ()), None
        try:
            understanding = model.predict(text)
        except DataError as error:  # the answers after it still get their lines
            failed, reason = True, str(error)
            print(f"fluentia: answer {number}: {reason}", file=sys.stderr)
        if args.json:
            result = {"text": text, **asdict(understanding), "reason": reason, "version": __version__}
            print(json.dumps(result), flush=True)
        else:
            print("error" if reason else _describe(understanding), flush=True)
    return int(failed)


def _answers(file: str, column: str | None, encoding: str | None) -> Iterable[str]:
    if file == "-":
        if column is not None:
            raise UsageError("--column needs a table's file, not standard input")
        return stream_lines(sys.stdin.buffer, source="standard input", encoding=encoding) if sys.stdin else ()
    if column is None and not file.lower().endswith(_TABLE_SUFFIXES):
        return split_lines(read_text(file, encoding=encoding))
    names = TEXT_COLUMNS if column is None else (column,)
    table = read_table(file, expect=names, encoding=encoding)
    for warning in table.warnings:
        print(printable(f"fluentia: warning: {warning}"), file=sys.stderr)
    return table.column(table.require(*names))


def _describe(understanding: Understanding) -> str:
    if understanding.intent is None:
        return NO_INTENT
    slots = "".join(f'  {slot.name}="{slot.value}"' for slot in understanding.slots)
    return printable(f"{understanding.intent} ({understanding.confidence:.2f}){slots}")
