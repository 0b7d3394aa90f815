"""Folders and journals that the release wrote still open, and answer as they did."""

import json

import pytest
from release.asking import (
    BATCH_RUNS,
    punctuate,
    read_rows,
    recorded,
    run,
    score,
    understand,
    understand_with_encoder,
    unpack,
)
from release.comparing import differences

SCORERS, TEXT_MODELS = recorded("scorers"), recorded("text_models")


@pytest.mark.parametrize("name", SCORERS)
def test_a_trained_scorer_answers_the_same(name, tmp_path):
    case = SCORERS[name]
    folder = unpack(case["options"]["model"], tmp_path)
    assert differences(case["result"], score(case, model=folder)) == []


def test_a_punctuator_answers_the_same(tmp_path):
    case = TEXT_MODELS["punctuator"]
    assert differences(case["result"], punctuate(unpack("punctuator", tmp_path), case["text"])) == []


def test_an_intent_model_answers_the_same(tmp_path):
    folder, answers = unpack("intents", tmp_path), TEXT_MODELS["intents"]
    assert differences({"intents": answers}, {"intents": understand(folder, answers)}) == []
    case = TEXT_MODELS["scored with intents"]
    assert differences(case["result"], score(case, intents=folder)) == []


def test_an_encoder_trains_the_same_intent_model(tmp_path):
    answers = TEXT_MODELS["encoder"]
    found = understand_with_encoder(unpack("encoder", tmp_path), tmp_path / "intents", answers)
    assert differences({"encoder": answers}, {"encoder": found}) == []


def outputs(folder):
    tables = {
        name: [
            {column: number_or_text(cell) for column, cell in row.items()} for row in read_rows(folder / name)
        ]
        for name in ("scores.csv", "speakers.csv")
    }
    return tables | {
        "scores.jsonl": list(map(json.loads, (folder / "scores.jsonl").read_bytes().splitlines()))
    }


def number_or_text(cell):
    try:
        number = json.loads(cell)
    except ValueError:
        return cell
    return number if isinstance(number, int | float) else cell


def test_a_batch_run_goes_on_from_its_journal(tmp_path, monkeypatch):
    """Another version scores the files again, but it knows the outputs for its own."""
    folder = unpack("batch", tmp_path)
    monkeypatch.chdir(folder)
    old_outputs = outputs(folder)
    with (folder / "recordings.csv").open("ab") as manifest:  # so that an output left as it was will show
        manifest.write(b"006,again.opus,Cy,\n")
    (folder / "again.opus").write_bytes((folder / "two_words.opus").read_bytes())

    for arguments in BATCH_RUNS:
        assert "6 rows" in run(*arguments, exit_code=1)  # one of the files is not audio

    new_outputs = outputs(folder)
    assert [rows.pop()["speaker"] for rows in new_outputs.values()] == ["Cy"] * 3
    assert differences(old_outputs, new_outputs) == []


def test_only_the_journal_makes_an_output_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("batch", tmp_path))
    (tmp_path / "batch" / "scores.journal").unlink()
    run(*BATCH_RUNS[0], exit_code=2)


def test_an_output_edited_since_the_release_wrote_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack("batch", tmp_path))
    table = tmp_path / "batch" / "scores.csv"
    edited = table.read_bytes().replace(b"Ben", b"Benjamin")
    table.write_bytes(edited)
    run(*BATCH_RUNS[0], exit_code=2)
    assert table.read_bytes() == edited
