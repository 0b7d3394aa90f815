"""Remake the records and fixtures of tests/release, by running a checkout of release 4f5c394.

    git worktree add ../release 4f5c394
    python -m scripts.record_release ../release --speechocean ../shared/data/speechocean762/test

It needs the `dev` extra and espeak-ng, and takes a few minutes. Run it with `--only` to add a case, and never
to make a failing test pass. Every recorded score is tried under slight changes of its samples, and refused if
it then leaves the tests' tolerances, since such a case would fail on another CPU.
"""

import argparse
import inspect
import json
import pkgutil
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
import wave
import zipfile
from contextlib import chdir, closing
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile

SENTENCE = "The children walked to the market and bought some fresh bread."
ANSWER = "Last summer I visited my grandmother in the countryside. We cooked dinner together every day."
MISREAD = "Last winter I visited my old grandmother in the countryside. We cooked dinner every day."
FRENCH_SENTENCE = "Je suis très content de la situation."
FEATURES_ONLY, FAST, FRENCH = {"model": "en-1-features"}, {"fast": True}, {"language": "fr"}
CASES = {  # name: the recording, options of Scorer, and the prompt
    "no prompt": ("answer.wav", {}, None),
    "prompt": ("sentence.opus", {}, SENTENCE),
    "prompt with a pause": ("answer.wav", {}, ANSWER),
    "misread": ("answer.wav", {}, MISREAD),
    "off script": ("bill.opus", {}, SENTENCE),
    "numbers": ("numbers.opus", {}, "The house cost $43,000 in 1984."),
    "two words": ("two_words.opus", {}, None),
    "halting": ("halting.opus", {}, None),
    "filler": ("filler.opus", {}, None),
    "filler taken for a word": ("um.opus", {}, None),
    "in noise": ("noisy.opus", {}, None),
    "several stretches": ("passage.opus", {}, None),
    "fast": ("answer.wav", FAST, None),
    "fast, halting": ("halting.opus", FAST, None),
    "fast, several stretches": ("passage.opus", FAST, None),
    "fast, noise alone": ("noise.opus", FAST, None),
    "french": ("french.opus", FRENCH, None),
    "french with a prompt": ("french.opus", FRENCH, FRENCH_SENTENCE),
    "features only": ("answer.wav", FEATURES_ONLY, None),
    "features only with a prompt": ("sentence.opus", FEATURES_ONLY, SENTENCE),
    "silence": ("silence.flac", {}, None),
    "noise alone": ("noise.opus", {}, None),
    "not audio": ("not_audio.wav", {}, None),
}
MANIFEST = f"""id,file,speaker,text
001,sentence.opus,Zoë,{SENTENCE}
002,bill.opus,Zoë,
003,two_words.opus,Ben,
004,silence.flac,Ben,
005,not_audio.wav,Ben,
"""
REQUESTS = (
    "Book a table for four tonight.",
    "I'd like the tomato soup.",
    "Can I pay by card?",
    "The weather was cold last week.",
)
COMMANDS = ("", "score", "batch", "consensus", "train", "evaluate", "serve", "punctuate", "intent")
COMMANDS += ("intent train", "intent predict", "intent pretrain")
# Prose names these apart from their module.
NAMED_IN_PROSE = ("fluentia.text.punctuation.training.train_punctuator", "fluentia.apps.cli.main")
PERTURBATIONS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("--speechocean", type=Path, help="the test split; without it, that record stays")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    args = parser.parse_args()
    args.release = args.release.resolve()
    args.speechocean = args.speechocean and args.speechocean.resolve()
    sys.path[:0] = [str(args.release / "src"), str(Path(__file__).resolve().parents[1] / "tests")]
    if not Path(import_module("fluentia").__file__).is_relative_to(args.release):
        parser.error(f"{args.release} is not a checkout of Fluentia")
    from release.asking import RECORDS

    # Names stay relative to this folder, so that no fixture holds a path of the machine that made it.
    with tempfile.TemporaryDirectory() as work, chdir(work):
        for part in args.only:
            print(f"Recording {part}.", flush=True)
            if (record := PARTS[part](args)) is not None:
                (RECORDS / f"{part}.json").write_bytes(f"{as_json(record)}\n".encode())


def as_json(value, depth: int = 0) -> str:
    """With short parts on one line, so that a record can be read."""
    line, margin = json.dumps(value, ensure_ascii=False), "\n" + " " * (depth + 1)
    if len(line) <= 110 or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        parts = [f"{as_json(key)}: {as_json(item, depth + 1)}" for key, item in value.items()]
    else:
        parts = [as_json(item, depth + 1) for item in value]
    return line[0] + margin + f",{margin}".join(parts) + margin[:-1] + line[-1]


def pack(name: str) -> None:
    from release.asking import FIXTURES

    with zipfile.ZipFile(FIXTURES / f"{name}.zip", "w") as archive:
        for file in sorted(path for path in Path(name).rglob("*") if path.is_file()):
            entry = zipfile.ZipInfo(file.relative_to(name).as_posix())
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED, 9)


def scored(audio: str, options: dict, text: str | None = None) -> dict:
    """A case with its result, which is first shown to be stable."""
    from release.asking import CHECKOUT, RATE, score, scorer_for
    from release.comparing import differences

    from fluentia.audio.decode import load_audio

    file = f"examples/{audio}" if audio == "answer.wav" else f"tests/release/audio/{audio}"
    case = {"file": file, "options": {"model": "en-1"} | options, "text": text}
    result = score(case)
    for seed in range(0 if result["status"] == "error" else PERTURBATIONS):
        samples = load_audio(CHECKOUT / file).samples
        samples = (samples * np.random.default_rng(seed).normal(1, 1e-3, len(samples))).astype(np.float32)
        again = scorer_for(**case["options"]).score(samples, RATE, text=text).to_dict() | {"file": file}
        if found := differences(result, again):
            sys.exit(f"{case} is not stable: {found}")
    return case | {"result": result}


def record_audio(args: argparse.Namespace) -> None:
    """Every voice is synthetic: that of the examples (see examples/README.md), or eSpeak NG's."""
    from release.asking import AUDIO, RATE

    from fluentia.audio.decode import load_audio

    def silence(duration_s: float) -> np.ndarray:
        return np.zeros(round(duration_s * RATE))

    for name in ("numbers", "sentence", "two_words", "um"):
        shutil.copy(args.release / "tests" / "clips" / f"{name}.opus", AUDIO)
    shutil.copy(args.release / "examples" / "dialogue" / "4-bill.opus", AUDIO / "bill.opus")
    (AUDIO / "not_audio.wav").write_bytes(b"This is not a recording.\n")
    soundfile.write(AUDIO / "silence.flac", silence(2), RATE)

    greeting, sentence, um = (
        load_audio(AUDIO / f"{name}.opus").samples for name in ("two_words", "sentence", "um")
    )
    phrases = np.split(sentence, [round(at_s * RATE) for at_s in (0.98, 2.12)])
    noise = np.random.default_rng(0).normal(size=len(sentence))
    subprocess.run(["espeak-ng", "-v", "fr", "-s", "150", "-w", "french.wav", FRENCH_SENTENCE], check=True)
    made = {
        "passage": [
            load_audio(args.release / "tests" / "clips" / "passage.opus").samples[-int(23.58 * RATE) :]
        ],
        "halting": [phrases[0], silence(1.4), phrases[1], silence(0.9), phrases[2]],
        "filler": [greeting, silence(0.4), um[int(1.55 * RATE) : int(1.95 * RATE)], silence(0.4), sentence],
        "noisy": [sentence + 0.01 * noise],
        "noise": [0.1 * noise[: 2 * RATE]],
        "french": [silence(0.25), load_audio("french.wav").samples],
    }
    for name, parts in made.items():
        soundfile.write(AUDIO / f"{name}.opus", np.concatenate(parts), RATE, "OPUS", format="OGG")


def record_results(args: argparse.Namespace) -> dict:
    return {name: scored(*case) for name, case in CASES.items()}


def write_rated_corpus(folder: Path) -> None:
    """Twenty cuts of the passage, with made-up ratings from 1 to 5 that fall as a pause in each grows."""
    from release.asking import AUDIO, RATE

    from fluentia.audio.decode import load_audio

    folder.mkdir()
    passage = load_audio(AUDIO / "passage.opus").samples
    tables = {"recordings": ["file,speaker"], "fluency": ["id,a,b"], "prosody": ["id,a,b"]}
    for index in range(20):
        level, cut = index % 5, passage[index * RATE * 9 // 10 :][: 2 * RATE]
        samples = np.concatenate([cut[:RATE], np.zeros(level * RATE // 4), cut[RATE:]])
        with wave.open(str(folder / f"cut{index}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
        tables["recordings"].append(f"cut{index}.wav,speaker{index % 4}")
        tables["fluency"].append(f"cut{index},{5 - level},{max(5 - level - index % 2, 1)}")
        tables["prosody"].append(f"cut{index},{4 - level // 2},{5 - level // 2 - index % 2}")
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")


def record_scorers(args: argparse.Namespace) -> dict:
    from fluentia.training.recipe import Recipe
    from release.asking import run

    write_rated_corpus(Path("corpus"))
    train = ("train", "corpus/recordings.csv", "--ratings", "corpus/fluency.csv", "--device", "cpu")
    train += ("--cache", "cache", "--folds", 2, "--copies", 0, "--band", "1=halting", "--band", "3=fluent")
    with patch("fluentia.training.network.Recipe", partial(Recipe, hidden=4)):  # for a small file
        run(*train, "-o", "network", "--start", "scratch", "--prosody", "corpus/prosody.csv")
    run(*train, "-o", "features-only", "--features-only")
    pack("network")
    pack("features-only")
    return {
        "network": scored("answer.wav", {"model": "network"}),
        "network, fast": scored("answer.wav", {"model": "network"} | FAST),
        "features only": scored("answer.wav", {"model": "features-only"}),
    }


def record_batch(args: argparse.Namespace) -> None:
    from release.asking import AUDIO, BATCH_RUNS, run

    Path("batch").mkdir()
    # The journal's keys hold the installed package's version, which need not be the release's.
    version = tomllib.loads((args.release / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    with chdir("batch"), patch("fluentia.apps.batch.tasks.version", lambda _: version):
        Path("recordings.csv").write_bytes(MANIFEST.encode())
        for line in MANIFEST.splitlines()[1:]:
            shutil.copy(AUDIO / line.split(",")[1], ".")
        for arguments in BATCH_RUNS:
            run(*arguments, exit_code=1)
        # A journal's results name their files in full, which would tell of the machine that made it.
        with closing(sqlite3.connect("scores.journal", isolation_level=None)) as journal:
            journal.execute("UPDATE results SET assessment = replace(assessment, ?, '')", (f"{Path.cwd()}/",))
            journal.execute("VACUUM")
    pack("batch")


def odd_text(sentences: int, seed: int) -> str:
    """With marks where English has none, so that the shipped punctuator cannot pass for this one."""
    choose = random.Random(seed).choice
    parts = (("the", "my"), ("cat", "teacher"), ("likes,", "sees"), ("red", "old"), ("boats?", "apples."))
    return " ".join(choose(words) for _ in range(sentences) for words in parts)


def write_tiny_bert(folder: str, text: str, vocabulary_size: int = 0) -> None:
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = "abcdefghijklmnopqrstuvwxyz'"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"##{letter}" for letter in letters)]
    tokens += sorted({*letters, *re.findall("[a-z]+", text.lower())})
    tokens += [f"[unused{index}]" for index in range(vocabulary_size - len(tokens))]
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=256, **sizes)).save_pretrained(
        folder
    )


def record_text_models(args: argparse.Namespace) -> dict:
    from release.asking import INTENT_EXAMPLES, punctuate, read_rows, run, understand, understand_with_encoder

    fitting = ("--learning-rate", 0.003, "--device", "cpu")
    Path("odd.txt").write_text(odd_text(400, seed=0), encoding="utf-8")
    write_tiny_bert("tiny-bert", odd_text(50, seed=0))
    run(
        "punctuate",
        "--train",
        "odd.txt",
        "--encoder",
        "tiny-bert",
        "-o",
        "punctuator",
        "--steps",
        200,
        *fitting,
    )

    text = "\n".join(re.sub(r"\(\w+\)|[][]", "", row["text"]) for row in read_rows(INTENT_EXAMPLES))
    Path("requests.txt").write_text(text, encoding="utf-8")
    write_tiny_bert("wide-bert", text, vocabulary_size=1600)  # enough to be stored as 8-bit integers
    run(
        "intent",
        "pretrain",
        "requests.txt",
        "--encoder",
        "wide-bert",
        "-o",
        "encoder",
        "--steps",
        60,
        *fitting,
    )
    run("intent", "train", INTENT_EXAMPLES, "--encoder", "encoder", "-o", "intents", "--steps", 300, *fitting)
    for name in ("punctuator", "encoder", "intents"):
        pack(name)
    plain = re.sub("[,.?]", "", odd_text(4, seed=1))
    return {
        "punctuator": {"text": plain, "result": punctuate("punctuator", plain)},
        "intents": understand("intents", REQUESTS),
        "scored with intents": scored("bill.opus", {"intents": "intents"}),
        "encoder": understand_with_encoder("encoder", "from-encoder", REQUESTS[:3]),
    }


def public_names(release: Path) -> set[str]:
    names = set(NAMED_IN_PROSE)
    for file in (release / "src").rglob("*.py"):
        if "__all__" in file.read_text("utf-8"):
            module = ".".join(file.relative_to(release / "src").with_suffix("").parts).removesuffix(
                ".__init__"
            )
            names |= {f"{module}.{name}" for name in import_module(module).__all__}
    for pattern in ("README.md", "docs/*.md", "examples/**/*.md", "examples/**/*.py", "models/*/README.md"):
        for text in (file.read_text("utf-8") for file in release.glob(pattern)):
            names |= set(re.findall(r"\bfluentia(?:\.\w+)+", text))
            for module, listed in re.findall(r"from (fluentia[\w.]*) import (\w+(?:, \w+)*)", text):
                names |= {f"{module}.{name}" for name in listed.split(", ")}
    # The docs name this module as a whole.
    loop = import_module("fluentia.self_training")
    own = (name for name, value in vars(loop).items() if getattr(value, "__module__", "") == loop.__name__)
    return names | {
        f"{loop.__name__}.{name}" for name in own if name[0] != "_" and name not in ("Model", "Labels")
    }


def describe(value) -> dict:
    from release.asking import members, parameters, returned_class

    if inspect.ismodule(value):
        return {"module": True}
    if inspect.isfunction(value):
        returned = returned_class(value)
        return {"parameters": parameters(value)} | (
            {"returns": sorted(members(returned))} if returned else {}
        )
    if not inspect.isclass(value):
        return {"value": value} if isinstance(value, str | tuple) else {}
    if issubclass(value, Exception):
        return {"bases": [f"{base.__module__}.{base.__name__}" for base in value.__bases__]}
    found = {name: getattr(value, name, None) for name in sorted(members(value) - members(tuple))}
    return {
        "parameters": parameters(value),
        "members": list(found),
        "methods": {name: parameters(member) for name, member in found.items() if inspect.isroutine(member)},
    }


def record_interface(args: argparse.Namespace) -> dict:
    from release.asking import command_line

    names = {name: describe(pkgutil.resolve_name(name)) for name in sorted(public_names(args.release))}
    for bases in (described.get("bases", []) for described in names.values()):
        bases[:] = [base.replace("fluentia.errors", "fluentia") for base in bases]  # their public home
    return {"names": names, "commands": {command: command_line(command) for command in COMMANDS}}


def record_agreement(args: argparse.Namespace) -> dict | None:
    from release.asking import agreement, read_rows

    if args.speechocean is None:
        return None
    ids = [row["id"] for row in read_rows(args.speechocean / "recordings.csv")][::42]
    return {"ids": ids} | agreement(args.speechocean, ids)


PARTS = {
    "audio": record_audio,
    "results": record_results,
    "scorers": record_scorers,
    "batch": record_batch,
    "text_models": record_text_models,
    "interface": record_interface,
    "agreement": record_agreement,
}

if __name__ == "__main__":
    main()
