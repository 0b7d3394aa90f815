"""The `fluentia` command: picks a subcommand and turns errors into messages and exit codes."""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence
from importlib.metadata import version

from fluentia.errors import FluentiaError, UsageError

COMMANDS = {
    "score": "score recordings",
    "batch": "score a whole corpus into a table",
    "consensus": "turn a panel's ratings into one score a recording",
    "train": "train a model on your own recordings and ratings",
    "evaluate": "measure how well a model agrees with a panel of raters",
    "serve": "run the scoring service and its practice page",
    "punctuate": "add commas, periods and question marks to plain text",
    "intent": "train or use a model of what a learner meant",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _show_progress_notes()
    try:
        args = _parser(arguments[0] if arguments else None).parse_args(arguments)
        return int(args.run(args))
    except ModuleNotFoundError as error:
        message = f'this needs {error.name}, which is not installed. In a checkout, run: pip install ".[all]"'
        return _fail(message, 1)
    except UsageError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:
        return 1
    except (FluentiaError, OSError) as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fluentia", description="Score how fluently a learner speaks.")
    parser.add_argument("--version", action="version", version=f"fluentia {version('fluentia')}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:  # the others stay unimported, so that `score` starts quickly
            module = importlib.import_module(f"fluentia.apps.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _show_progress_notes() -> None:
    logger = logging.getLogger("fluentia")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler(sys.stderr)]


def _fail(message: str, exit_code: int) -> int:
    print(f"fluentia: {message}", file=sys.stderr)
    return exit_code
