"""Supervised training, plain self-training and discriminative self-training, on TED talks.

    python -m scripts.paper.punctuation run DATA RESULTS [--seed 0]
    python -m scripts.paper.punctuation report RESULTS

The start of ted_train keeps its labels, and what follows is unlabelled. Every model has the same steps and
batch size, and the start of dev2012 makes every choice. The defaults take 70 minutes of one core. `report`
pools the seeds in RESULTS. To choose settings without seeing a test set, give `run` some
`--try WEIGHT HUMAN_SMOOTHING PSEUDO_SMOOTHING`.
"""

import argparse
import json
import logging
from dataclasses import asdict, astuple, replace
from pathlib import Path

import numpy as np

from fluentia.core.files import write_text
from fluentia.core.self_training import DISCRIMINATIVE, PLAIN, SUPERVISED, SelfTraining, self_train
from fluentia.text_models.punctuation import PunctuatorOptions
from fluentia.text_models.punctuation.corpus import read_labelled
from fluentia.text_models.punctuation.evaluation import accuracies, confusion
from scripts.common import show

TESTS = ("test2011", "test2011asr")
METHODS = {"supervised": SUPERVISED, "plain": PLAIN, "discriminative": DISCRIMINATIVE}
BLOCK_WORDS, RESAMPLES = 100, 2000  # of the bootstrap


def run(args: argparse.Namespace) -> None:
    from fluentia.text_models.punctuation.fitting import Fitter
    from fluentia.text_models.punctuation.tagger import load_pretrained

    talks = read_labelled(args.data / "ted_train.tsv.gz")
    cut = args.labelled_words
    options = PunctuatorOptions(steps=args.steps, batch_tokens=args.batch_tokens, seed=args.seed)
    pretrained = load_pretrained(options.encoder)
    development = read_labelled(args.data / "iwslt_dev2012.tsv")[: args.dev_words]
    unlabelled = talks.words[cut:][: args.unlabelled_words]
    fitter = Fitter(pretrained, options, labelled=talks[:cut], validation=development, unlabelled=unlabelled)
    trials = {"-".join(map(str, values)): SelfTraining(*values) for values in args.trials}
    tests = {} if trials else {name: read_labelled(args.data / f"iwslt_{name}.tsv") for name in TESTS}

    teacher = fitter.fit(None, SUPERVISED)  # the same for every method
    first_labels = fitter.label(teacher)
    methods = METHODS | {"discriminative": SelfTraining(*args.discriminative)}
    for method, settings in (trials or methods).items():
        settings = replace(settings, rounds=min(settings.rounds, args.rounds))
        outcome = self_train(
            settings,
            fit=lambda labels, given: teacher if labels is None else fitter.fit(labels, given),
            label=lambda model: first_labels if model is teacher else fitter.label(model),
            judge=fitter.judge,
        )
        result = {"method": method, "seed": args.seed, "settings": asdict(settings), "dev": outcome.history}
        print(result, flush=True)
        for name, test in tests.items():
            predicted = fitter.predict(outcome.model, pretrained.splitter.split(test.words))
            blocks = (slice(start, start + BLOCK_WORDS) for start in range(0, len(test), BLOCK_WORDS))
            result[name] = [confusion(test.labels[block], predicted[block]).tolist() for block in blocks]
        if tests:
            write_text(args.results / f"{method}-{args.seed}.json", json.dumps(result))


def report(args: argparse.Namespace) -> None:
    results = {
        method: [json.loads(file.read_bytes()) for file in sorted(args.results.glob(f"{method}-*.json"))]
        for method in METHODS
    }
    if len({tuple(each["seed"] for each in runs) for runs in results.values()}) > 1 or not results["plain"]:
        raise SystemExit(f"{args.results} must hold the same seeds for every method")
    rows = [
        [method, ", ".join(f"{f1:.1f}" for f1 in np.mean([each["dev"] for each in runs], axis=0))]
        for method, runs in results.items()
    ]
    show("dev2012", ["Method", "F1 by round"], rows)
    for test in TESTS:
        counts = {method: np.array([each[test] for each in runs]) for method, runs in results.items()}
        header = ["Method", "Comma", "Period", "Question", "Overall", "Overall F1 by seed"]
        show(f"{test}: precision / recall / F1", header, ([name, *_cells(of)] for name, of in counts.items()))
        pairs = [("plain", "supervised"), ("discriminative", "supervised"), ("discriminative", "plain")]
        show(
            f"{test}: paired bootstrap over blocks of {BLOCK_WORDS} words",
            ["Difference", "Overall F1", "95% interval"],
            ([f"{a} − {b}", *_difference(counts[a], counts[b])] for a, b in pairs),
        )


def _cells(counts: np.ndarray) -> list[str]:
    """`counts` is (seeds, blocks, expected, predicted)."""
    figures = np.array([[astuple(of) for of in accuracies(seed.sum(axis=0)).values()] for seed in counts])
    means = [" / ".join(f"{value:.1f}" for value in mark) for mark in figures.mean(axis=0)]
    return [*means, ", ".join(f"{f1:.1f}" for f1 in figures[:, -1, -1])]


def _difference(first: np.ndarray, second: np.ndarray) -> list[str]:
    def gain(blocks: np.ndarray) -> float:
        f1 = [[accuracies(seed[blocks].sum(axis=0))["overall"].f1 for seed in of] for of in (first, second)]
        return float(np.mean(f1[0]) - np.mean(f1[1]))

    count = first.shape[1]
    draws = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    low, high = np.percentile([gain(blocks) for blocks in draws], [2.5, 97.5])
    return [f"{gain(np.arange(count)):+.1f}", f"{low:+.1f} to {high:+.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    running, reporting = commands.add_parser("run"), commands.add_parser("report")
    running.add_argument("data", type=Path)
    for command, action in ((running, run), (reporting, report)):
        command.add_argument("results", type=Path)
        command.set_defaults(action=action)
    running.add_argument("--seed", type=int, default=0)
    running.add_argument("--steps", type=int, default=900)
    running.add_argument("--batch-tokens", type=int, default=1024)
    running.add_argument("--rounds", type=int, default=1)
    running.add_argument("--labelled-words", type=int, default=20_000)
    running.add_argument("--unlabelled-words", type=int, default=400_000)
    running.add_argument("--dev-words", type=int, default=20_000)
    running.add_argument("--discriminative", type=float, nargs=3, default=astuple(DISCRIMINATIVE)[:3])
    running.add_argument("--try", dest="trials", type=float, nargs=3, action="append", default=[])
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("fluentia").setLevel(logging.INFO)
    args.action(args)


if __name__ == "__main__":
    main()
