"""Train the shipped punctuator.

    python -m scripts.models.rebuild_punctuator DATA

DATA holds meetings_train.txt.gz and meetings_val.txt.gz; docs/punctuation.md describes them. It takes
an hour of one core.
"""

import argparse
import logging
from pathlib import Path

from fluentia.core.files import shipped_folder
from fluentia.text_models.punctuation import PunctuatorOptions
from fluentia.text_models.punctuation.evaluation import accuracy_table
from fluentia.text_models.punctuation.punctuator import DEFAULT_MODEL
from fluentia.text_models.punctuation.training import train_punctuator
from scripts.meetings import as_spoken, read_turns, tidied

STRETCH_TURNS = 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=shipped_folder() / DEFAULT_MODEL)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--batch-tokens", type=int, default=2048)
    parser.add_argument("--thin", type=int, default=12, metavar="N", help="validate on one stretch in N")
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--masking", type=float, default=0.05)
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("fluentia").setLevel(logging.INFO)

    training, validation = (read_turns(args.data, split) for split in ("train", "val"))
    validation = [turn for number, turn in enumerate(validation) if number // STRETCH_TURNS % args.thin == 0]
    options = PunctuatorOptions(
        steps=args.steps,
        batch_tokens=args.batch_tokens,
        learning_rate=args.learning_rate,
        masking=args.masking,
        about=Path(__file__).with_name("punctuator_notes.md").read_text(encoding="utf-8"),
    )
    trained = train_punctuator(
        as_spoken(training) + tidied(training),
        args.output,
        options,
        validation=as_spoken(validation) + tidied(validation),
        overwrite=True,
        progress=True,
    )
    print(accuracy_table(trained.validation))


if __name__ == "__main__":
    main()
