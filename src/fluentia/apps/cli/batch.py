"""`fluentia batch`: one row for each recording of a corpus."""

import argparse
import sys

from fluentia.apps.batch import score_batch
from fluentia.apps.cli.options import (
    add_encoding_option,
    add_export_options,
    add_scorer_options,
    scorer_arguments,
)
from fluentia.core.files import is_stream
from fluentia.core.wording import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "If a run stops, the same command goes on from there."
    add = parser.add_argument
    add("source", metavar="DIR_OR_MANIFEST", help="a folder of audio, a manifest, or a Kaldi data directory")
    add("-o", "--output", required=True, metavar="FILE", help="ends in .csv, .tsv, .xlsx, .jsonl or .parquet")
    add("--by-speaker", metavar="FILE", help="also write a summary with one row a speaker")
    add_encoding_option(parser)
    add_scorer_options(parser)
    add_export_options(parser)
    add("--jobs", type=int, metavar="N", help="recordings scored at once (default: one a core)")
    add("--ray", metavar="ADDRESS", help="score on this Ray cluster; `local` starts one")


def run(args: argparse.Namespace) -> int:
    try:
        result = score_batch(
            args.source,
            args.output,
            by_speaker=args.by_speaker,
            jobs=args.jobs,
            ray=args.ray,
            progress=True,
            textgrid=args.textgrid,
            html=args.html,
            encoding=args.encoding,
            annotations=args.annotations,
            **scorer_arguments(args),
        )
    except KeyboardInterrupt:
        print("What was scored is kept. Run the same command to go on.", file=sys.stderr)
        raise
    earlier = f" ({result.reused:,} from an earlier run)" if result.reused else ""
    print(
        f"Wrote {counted(result.total, 'row')} to {printable(args.output)}{earlier}: "
        f"{result.scored:,} scored, {result.unscorable:,} unscorable, {counted(result.errors, 'error')}. "
        f"{result.flagged:,} flagged{', to listen to before you give a mark' if result.flagged else ''}.",
        file=sys.stderr if any(map(is_stream, filter(None, [args.output, args.by_speaker]))) else sys.stdout,
    )
    return int(result.errors > 0)
