"""`fluentia train`: a model folder from recordings and their ratings."""

import argparse
from dataclasses import fields
from pathlib import Path

from fluentia.apps.cli.rating_options import (
    add_band_option,
    add_rating_options,
    print_warnings,
    read_rating_options,
)
from fluentia.core.devices import DEVICES
from fluentia.core.wording import counted
from fluentia.raters import METHODS
from fluentia.raters.levels import describe_scale
from fluentia.tables import read_text
from fluentia.training.options import TrainingOptions
from fluentia.training.pipeline import train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="AUDIO", help="a folder, a manifest or a Kaldi data directory")
    add("--ratings", type=Path, required=True, help="a CSV, TSV or xlsx table, or scores-detail.json")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the model folder to write")
    add("--overwrite", action="store_true", help="replace a model that is in that folder")
    add("--prosody", type=Path, metavar="RATINGS", help="ratings for a prosody score")
    add(
        "--also",
        type=_output,
        action="append",
        default=[],
        metavar="NAME=RATINGS",
        help="ratings for a further score, such as clarity=clarity.csv; repeatable",
    )
    add("--unlabelled", type=Path, metavar="DIR", help="unrated recordings to self-train on; or a manifest")
    add("--language", metavar="CODE", help="the language spoken (default: %(default)s)")
    add("--asr", metavar="NAME", help="a Whisper model's hub name or folder (default: Whisper base)")
    add("--speaker", choices=("main", "all"), help="the voice that was rated (default: %(default)s)")
    add("--method", choices=METHODS, help="how ratings become targets (default: %(default)s)")
    add(
        "--start", metavar="MODEL", help="scratch, a model, or auto: the better of scratch and en-2 (default)"
    )
    add("--features-only", action="store_true", help="train a model whose every point has a named cause")
    add(
        "--copies",
        type=int,
        metavar="N",
        help="degraded copies a recording; 0 alters none (default: %(default)s)",
    )
    add("--folds", type=int, metavar="N", help="of speakers, one network each (default: %(default)s)")
    add("--device", choices=DEVICES, help="where the networks train (default: %(default)s)")
    add("--seed", type=int, help="default: %(default)s")
    add("--cache", type=Path, metavar="DIR", help="where features are kept (default: the user's cache)")
    described = parser.add_argument_group("describing the model")
    add = described.add_argument
    add("--name", help="default: the folder's name")
    add_band_option(described)
    add("--about", dest="about_file", type=Path, metavar="FILE", help="Markdown to add to the model card")
    add_rating_options(parser)
    parser.set_defaults(**vars(TrainingOptions()))


def run(args: argparse.Namespace) -> int:
    args.rubric = dict(args.band or ())
    warnings: list[str] = []
    if args.about_file:
        args.about = read_text(args.about_file, encoding=args.encoding, warnings=warnings)
    print_warnings(warnings)
    trained = train(
        args.source,
        read_rating_options(args.ratings, args),
        args.output,
        TrainingOptions(**{option.name: getattr(args, option.name) for option in fields(TrainingOptions)}),
        prosody=args.prosody,
        outputs=dict(args.also),
        overwrite=args.overwrite,
        progress=True,
        encoding=args.encoding,
    )
    model, facts = trained.model, trained.model.training
    scale = describe_scale(model.scale, facts["levels"])
    print(
        f"Trained {model.name} from {facts['start'] or 'scratch'} "
        f"on {counted(facts['recordings'], 'recording')} by "
        f"{counted(facts['speakers'], 'speaker')}, on a scale of {scale}."
    )
    print("On held-out speakers:")
    for name, value in facts["validation"].items():
        print(f"  {name}: {'undefined' if value is None else f'{value:.3f}'}")
    print(f"Wrote {args.output}. Use it with `fluentia score --model`.")
    return 0


def _output(text: str) -> tuple[str, Path]:
    name, _, ratings = text.partition("=")
    if not ratings:
        raise argparse.ArgumentTypeError(
            f"expected a name and a table, such as clarity=clarity.csv, but got {text!r}"
        )
    return name.strip().lower(), Path(ratings)
