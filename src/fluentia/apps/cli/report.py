"""`fluentia report`: one page about a class."""

import argparse
import sys

from fluentia.apps.cli.options import add_encoding_option
from fluentia.apps.reporting import report_class
from fluentia.core.files import is_stream
from fluentia.core.wording import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scores", metavar="SCORES", help="the table that `fluentia batch -o` wrote, in any of its formats")
    add("-o", "--output", required=True, metavar="FILE", help="ends in .html")
    add(
        "--by",
        metavar="COLUMN",
        help="group by this column, such as term or class (default: the term or date)",
    )
    add(
        "--speakers",
        metavar="COLUMN|folder|file",
        help="what names the speakers (default: the column `speaker`, or else a guess from the paths)",
    )
    add("--html", metavar="DIR", help="where the recordings' own reports are, if the table does not say")
    add("--title", metavar="TEXT", help="default: the table's name")
    add_encoding_option(parser)


def run(args: argparse.Namespace) -> int:
    options = {name: getattr(args, name) for name in ("by", "speakers", "html", "title", "encoding")}
    report = report_class(args.scores, args.output, **options)
    print(
        f"Wrote {printable(args.output)}: {counted(report.speakers, 'speaker')}, "
        f"{counted(report.recordings, 'recording')}, {report.flagged:,} flagged, "
        f"{report.unscored:,} with no score.",
        file=sys.stderr if is_stream(args.output) else sys.stdout,
    )
    return 0
