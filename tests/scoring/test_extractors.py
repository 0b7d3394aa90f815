"""A new extractor and a new output are local changes, and extractors run no more than they must."""

import csv
import json
import re
import weakref
from collections import Counter
from dataclasses import replace
from functools import wraps
from unittest.mock import patch

import numpy as np
import pytest
import soundfile
from recordings import RATE, speech, with_pause

from fluentia import ModelError, Scorer, TrainingOptions, UsageError, evaluate, train
from fluentia.apps.cli import main
from fluentia.scoring.extractors import EXTRACTORS, extractor
from fluentia.scoring.model import load_model

SHORT, LONG = "The children walked.", "The children walked to the market and bought some fresh bread."


@pytest.fixture(scope="module")
def toy_listed():
    with patch.dict(EXTRACTORS):

        @extractor("toy", 1, scope="segment", features={"toy_shortfall": "identity"}, reads_prompt=True)
        def toy(frames, task):
            """Below -1, where log1p would give no number."""
            return {"toy_shortfall": len((task.prompt or "").split()) - len(frames.spoken) / 10 - 10}

        yield


@pytest.fixture(scope="module")
def school(tmp_path_factory, toy_listed):
    """A pause costs fluency. Clarity follows the prompt alone, which only the toy extractor can tell."""
    folder = tmp_path_factory.mktemp("school")
    rows = ["id,file,speaker,text,fluency,prosody,clarity"]
    for index in range(20):
        pause_s, is_long = index // 2 * 0.25, index % 2
        soundfile.write(folder / f"{index}.wav", with_pause(speech("sentence"), 1.3, pause_s), RATE)
        marks = f"{9 - 3 * pause_s},{5 - pause_s},{90 if is_long else 20}"
        rows.append(f"{index},{index}.wav,pupil {index // 2 % 4},{LONG if is_long else SHORT},{marks}")
    (folder / "all.csv").write_text("\n".join(rows))
    (folder / "few.csv").write_text("\n".join(rows[:5]))
    for column, name in enumerate(("fluency", "prosody", "clarity"), start=4):
        marks = (f"{index},{row.split(',')[column]}" for index, row in enumerate(rows[1:]))
        (folder / f"{name}.csv").write_text("\n".join(["id,score", *marks]))
    train(
        folder / "all.csv",
        folder / "fluency.csv",
        folder / "model",
        TrainingOptions(extractors={"toy": 1}, copies=0, folds=2, cache=folder / "cache"),
        outputs={name: folder / f"{name}.csv" for name in ("prosody", "clarity")},
    )
    return folder


@pytest.fixture(scope="module")
def toy_scorer(school):
    return Scorer(school / "model")


def test_the_folder_lists_the_extractor_its_transform_and_the_output(school):
    model = load_model(school / "model")
    assert model.front_end.extractors["toy"] == 1
    assert (model.features.order[-1], model.features.transforms[-1]) == ("toy_shortfall", "identity")
    assert list(model.outputs) == ["fluency", "prosody", "clarity"]
    card = (school / "model" / "README.md").read_text()
    assert all(name in card for name in ("`toy_shortfall`", "Pearson r for clarity"))


def test_the_output_is_learnt_from_the_extractor(toy_scorer):
    short, long = (toy_scorer.score(speech("sentence"), RATE, text=text) for text in (SHORT, LONG))
    assert long.features["toy_shortfall"] - short.features["toy_shortfall"] == pytest.approx(8, abs=0.01)
    assert long.outputs["clarity"] > short.outputs["clarity"] + 30
    assert (long.outputs["fluency"], long.outputs["prosody"]) == (long.score, long.prosody)


def test_an_analysis_that_read_one_prompt_is_not_assessed_with_another(toy_scorer):
    analysed = toy_scorer.listen(speech("two_words"), RATE, text=SHORT)
    with pytest.raises(UsageError, match="give `listen` the same text"):
        toy_scorer.assess(analysed, text=LONG)


def test_the_fast_head_has_the_output_too(school):
    assert "clarity" in Scorer(school / "model", fast=True).score(school / "0.wav").outputs


def test_the_terminal_the_table_and_the_report_show_the_output(school, toy_scorer, tmp_path, capsys):
    expected, model = toy_scorer.score(school / "1.wav", text=LONG), ("--model", str(school / "model"))
    clarity = expected.outputs["clarity"]
    assert main(["score", str(school / "1.wav"), "--text", LONG, *model]) == 0
    assert re.search(rf"Clarity +{clarity:.1f}\n", capsys.readouterr().out)

    outputs = ("-o", str(tmp_path / "scores.csv"), "--html", str(tmp_path))
    assert main(["batch", str(school / "few.csv"), *outputs, *model]) == 0
    row = list(csv.DictReader((tmp_path / "scores.csv").read_text(encoding="utf-8-sig").splitlines()))[1]
    assert float(row["clarity_score"]) == clarity
    assert float(row["toy_shortfall"]) == expected.features["toy_shortfall"]
    content = re.search(r'id="content">(.*?)</script>', (tmp_path / "1.html").read_text(encoding="utf-8"))
    assert json.loads(content[1])["result"]["outputs"] == expected.outputs


def test_the_output_is_evaluated_by_its_name(school, toy_scorer):
    ratings = school / "clarity.csv"
    found = evaluate(school / "few.csv", ratings, model=toy_scorer, use_text=True, aspect="clarity")
    assert (found.model, found.model_scale) == ("model (clarity)", toy_scorer.model.outputs["clarity"])
    assert found.to_dict()["overall"]["model_vs_mean"]["pearson"]["value"] > 0.9


@pytest.mark.parametrize("name", ["fluency", "prosody", "Clarity", "a,b"])
def test_an_output_needs_a_plain_name_of_its_own(school, tmp_path, name):
    marks = school / "fluency.csv"
    with pytest.raises(UsageError, match="name"):
        train(school / "all.csv", marks, tmp_path / "model", prosody=marks, outputs={name: marks})


@pytest.mark.parametrize("unknown", [{"toy": 2}, {"phones_of_tomorrow": 1}])
def test_a_folder_with_an_unknown_extractor_asks_for_an_upgrade(school, tmp_path, unknown):
    model = load_model(school / "model")
    later = replace(model.front_end, extractors={**model.front_end.extractors, **unknown})
    replace(model, front_end=later).write(tmp_path)
    ((name, version),) = unknown.items()
    with pytest.raises(ModelError, match=f"no extractor {name} {version}. Upgrade Fluentia$"):
        Scorer(tmp_path)


def watch(monkeypatch, after):
    """Have `after(extractor, result)` called whenever an extractor has run."""

    def watched(one):
        @wraps(one.run)
        def run(**given):
            result = one.run(**given)
            after(one, result)
            return result

        return replace(one, run=run)

    for key, one in EXTRACTORS.items():
        monkeypatch.setitem(EXTRACTORS, key, watched(one))


@pytest.fixture(scope="module")
def several_segments():
    return np.tile(np.pad(speech("sentence"), (0, 3 * RATE)), 3)


@pytest.mark.parametrize("fast", [False, True])
def test_each_extractor_runs_once_and_an_unneeded_one_never(monkeypatch, several_segments, fast):
    runs, model = [], load_model()
    model = model.fast if fast else model
    with patch.dict(EXTRACTORS):
        extractor("unneeded", 1)(lambda samples: pytest.fail("nothing needs it"))
        with monkeypatch.context() as patching:
            watch(patching, lambda one, _: runs.append((one.name, one.version)))
            listed = replace(model.front_end, extractors={**model.front_end.extractors, "unneeded": 1})
            result = Scorer(replace(model, front_end=listed)).score(several_segments, RATE)
    segments = len(result.stretches)
    assert segments > 1
    once_each = {
        (one.name, one.version): segments if one.scope == "segment" else 1 for one in model.front_end.listed()
    }
    assert Counter(runs) == once_each


@pytest.mark.parametrize("together", [1, 2])
def test_frames_are_freed_batch_by_batch(monkeypatch, several_segments, together):
    made, alive = [], []

    def note(one, result):
        alive.append(sum(any(part() is not None for part in parts) for parts in made))
        if one.gives == "frames":
            made.append([weakref.ref(part) for part in (result, result.encoding, result.spoken)])

    watch(monkeypatch, note)
    scorer = Scorer(threads=1)
    scorer.backend.segments_together = together
    result = scorer.score(several_segments, RATE)
    assert len(made) == len(result.stretches) > 1
    assert (max(alive), alive[-1]) == (together, 0)
