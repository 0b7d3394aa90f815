"""The questions that the release was asked, and that these tests ask again.

scripts/record_release.py runs this file on the release too, so it may use only the release's public names.
"""

import csv
import inspect
import io
import json
import re
import shutil
import statistics
from contextlib import redirect_stdout, suppress
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from pathlib import Path

from fluentia import IntentModel, Punctuator, Scorer
from fluentia.apps.cli import main

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
AUDIO, RECORDS, FIXTURES = HERE / "audio", HERE / "records", HERE / "fixtures"
INTENT_EXAMPLES = CHECKOUT / "examples" / "dialogue" / "examples.csv"
RATE = 16_000

BATCH_RUNS = (  # the outputs share one journal
    ("batch", "recordings.csv", "--model", "en-1", "-o", "scores.csv", "--by-speaker", "speakers.csv"),
    ("batch", "recordings.csv", "--model", "en-1", "-o", "scores.jsonl"),
)


def recorded(name):
    return json.loads((RECORDS / f"{name}.json").read_text(encoding="utf-8"))


def unpack(name, parent):
    shutil.unpack_archive(FIXTURES / f"{name}.zip", parent / name)
    return parent / name


def run(*arguments, exit_code=0):
    """What a command prints."""
    with redirect_stdout(io.StringIO()) as printed:
        code = main([str(argument) for argument in arguments])
    assert code == exit_code, f"{arguments} exited with {code}"
    return printed.getvalue()


@cache
def scorer_for(model, language=None, fast=False, intents=None):
    return Scorer(model, language=language, fast=fast, intents=intents, threads=1)


def score(case, **folders):
    """A case has a `file` below the checkout, options of `Scorer`, and perhaps a `text`."""
    scorer = scorer_for(**(case["options"] | folders))
    result = scorer.try_score(CHECKOUT / case["file"], text=case.get("text")).to_dict()
    assert Path(result["file"]) == CHECKOUT / case["file"]
    return json.loads(json.dumps(result)) | {"file": case["file"]}


def punctuate(folder, text):
    punctuator, words = Punctuator(folder), text.split()
    return {
        "punctuated": punctuator.punctuate(text),
        "marks": punctuator.marks(words),
        "probabilities": punctuator.probabilities(words).astype(float).round(4).tolist(),
    }


def understand(folder, texts):
    model = IntentModel(folder)
    return {text: json.loads(json.dumps(asdict(model.predict(text)))) for text in texts}


def understand_with_encoder(encoder, output, texts):
    """Only training opens an encoder. After one tiny step, the answers rest on its weights alone."""
    barely = ("--steps", 1, "--learning-rate", 1e-7, "--pattern-weight", 0, "--no-refuse", "--device", "cpu")
    run("intent", "train", INTENT_EXAMPLES, "--encoder", encoder, "-o", output, *barely)
    answers = understand(output, texts)
    return {text: {key: answers[text][key] for key in ("intent", "confidence")} for text in texts}


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def agreement(split, ids):
    """Pearson's r with the median of the experts, and the mean score, on a split of speechocean762."""
    ratings = {row.pop("id"): row for row in read_rows(split / "fluency.csv")}
    scorer = scorer_for(model="en-1")
    scores = {name: scorer.score(split / "audio" / f"{name}.opus").score for name in ids}
    scores = {name: value for name, value in scores.items() if value is not None}
    medians = [statistics.median(map(float, ratings[name].values())) for name in scores]
    return {
        "scored": len(scores),
        "r": round(statistics.correlation(list(scores.values()), medians), 4),
        "mean_score": round(statistics.fmean(scores.values()), 4),
    }


def command_line(command):
    """Each flag in a command's help, with its choices if it has any."""
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        main([*command.split(), "--help"])
    flags = {}
    for entry in re.findall(r"^  (-\S+(?: \S+)*)", printed.getvalue(), re.MULTILINE):
        choices = re.search(r"\{(.*?)\}", entry)
        for flag in re.findall(r"(?:^|, )(--?[\w-]+)", entry):
            flags[flag] = choices[1].split(",") if choices else []
    return flags


def members(kind):
    """The public methods, properties and fields of a class."""
    names = {*dir(kind), *(field.name for field in (fields(kind) if is_dataclass(kind) else ()))}
    return {name for name in names if not name.startswith("_")}


def parameters(function):
    """The names as in a signature: `*` comes before the keyword-only ones, and `=` follows the optional."""
    names = []
    for one in inspect.signature(function).parameters.values():
        if one.kind is one.KEYWORD_ONLY and "*" not in names:
            names.append("*")
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            names.append(one.name + ("" if one.default is one.empty else "="))
    return names


def returned_class(function):
    """The package's own class that a function is declared to return, if it is one."""
    kind = inspect.signature(function).return_annotation
    if isinstance(kind, str):
        kind = function.__globals__.get(kind)
    kind = getattr(kind, "__origin__", kind)
    return kind if inspect.isclass(kind) and kind.__module__.startswith("fluentia") else None
