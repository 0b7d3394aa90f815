"""The options that several commands share."""

import argparse
import glob
import os
import re
from pathlib import Path
from typing import Any

from fluentia.core.devices import DEVICES
from fluentia.errors import UsageError
from fluentia.scoring.selection import Selection
from fluentia.tables.text import check_encoding


class ExpandWildcards(argparse.Action):
    """For a list of files. Windows' shells leave * and ? to the program."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: Any = None) -> None:
        setattr(
            namespace, self.dest, [type(value)(name) for value in values for name in _matches(str(value))]
        )


def _matches(name: str) -> list[str]:
    if not {"*", "?"} & set(name) or os.path.lexists(name):
        return [name]
    return sorted(glob.glob(name.replace("[", "[[]"), recursive=True)) or [name]  # brackets are a name's own


def add_scorer_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--language", metavar="CODE", help="the language spoken, such as fr (default: the model's)")
    add("--model", metavar="DIR", help="a model folder, en-2-features or en-1 (default: en-2)")
    add(
        "--asr",
        metavar="NAME",
        help="another Whisper for the words: a size such as small, a hub name or a folder "
        "(default: the model's)",
    )
    add("--fast", action="store_true", help="give the score and pause measures only, with no transcript")
    add("--intents", metavar="DIR", help="add intent and slots, from a model of `fluentia intent train`")
    add("--device", choices=DEVICES, default="auto", help="auto is the CPU; cuda pays for many recordings")
    add = parser.add_argument_group("whom and what to score").add_argument
    add(
        "--speaker",
        default="main",
        metavar="main|all|N",
        help="main (default) is the voice that reads the prompt, or speaks most",
    )
    add("--channel", type=int, metavar="N", help="this channel alone; 1 is the left (default: a mix)")
    add("--from", dest="from_s", type=_seconds, metavar="S", help="start here, in seconds or as 1:05")
    add("--to", dest="to_s", type=_seconds, metavar="S", help="end here")
    add = parser.add_argument_group("checks and measures").add_argument
    add("--min-speech", type=_seconds, metavar="S", help="flag an answer with less speech as too_short")
    add(
        "--min-pause",
        type=_seconds,
        metavar="S",
        help="the shortest pause to list and measure; the score does not move (default: 0.25)",
    )


def _seconds(text: str) -> float:
    if not re.fullmatch(r"([0-9]+:){0,2}[0-9]*[.,]?[0-9]+", text.strip()):
        raise argparse.ArgumentTypeError(f"expected a time such as 65, 6.5 or 1:05, but got {text!r}")
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))


def add_export_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--textgrid", metavar="DIR", help="also write a Praat TextGrid of each recording here"
    )
    parser.add_argument("--html", metavar="DIR", help="also write an HTML report of each recording here")
    parser.add_argument(
        "--annotations", metavar="DIR", help="measure from the TextGrids here, as corrected in Praat"
    )


def scorer_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for `Scorer`."""
    names = ("model", "asr", "language", "device", "fast", "intents", *vars(Selection()))
    return {name: getattr(args, name) for name in names}


def add_checkpoint_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--checkpoint",
        type=Path,
        metavar="FILE",
        help="save the run here every five minutes, and go on from it",
    )


def add_encoding_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="of a table or text that is not Unicode, such as gbk, cp1251 or shift_jis "
        "(default: windows-1252, with a warning)",
    )


def _encoding(name: str) -> str:
    try:
        check_encoding(name)
    except UsageError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return name
