import numpy as np
import pytest
import soundfile

from fluentia.data.corpus import read_corpus
from fluentia.data.matching import match_ratings
from fluentia.errors import DataError
from fluentia.raters import Ratings


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("content")
    return folder


def record(path, kind="WAV"):
    soundfile.write(path, np.zeros(160), 16000, format=kind)
    return path


def files_by_id(corpus):
    return {recording.id: recording.columns["file"] for recording in corpus.recordings}


def test_videos_and_rarer_formats_in_any_case(tmp_path):
    kinds = ["MOV", "Mp4", "mkv", "au", "w64", "m4v", "3GP", "wmv", "sph", "AVI", "mpg", "MTS", "ts", "flv"]
    corpus = read_corpus(make(tmp_path, *(f"{kind}_clip.{kind}" for kind in kinds)))
    assert files_by_id(corpus) == {f"{kind}_clip": f"{kind}_clip.{kind}" for kind in kinds}
    assert not corpus.warnings


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "OGG", "AIFF", "AU", "W64", "CAF", "NIST"])
def test_a_recording_with_no_or_an_odd_extension(tmp_path, kind):
    for name in ("blob", "Anna 3.10", "anna.wav.crdownload"):
        record(tmp_path / name, kind)
    corpus = read_corpus(tmp_path)
    assert list(files_by_id(corpus)) == ["Anna 3.10", "blob"]
    assert "1 with the extension .crdownload" in corpus.warnings[0]


def test_files_that_are_passed_over_are_counted_by_reason(tmp_path):
    make(tmp_path, "a.wav", "b.docx", "x/c.DOCX", "d.docx", "README", ".e.wav", ".old/f.wav")
    files, folders = read_corpus(tmp_path).warnings
    assert files.endswith(
        "passed over 5 files not taken for audio or video: 3 with the extension .docx (b.docx, d.docx and "
        "1 more); 1 hidden (.e.wav); 1 with no extension (README)."
    )
    assert folders.endswith("passed over 1 hidden folder: .old.")


def test_litter_and_a_batchs_own_outputs_are_not_mentioned(tmp_path):
    make(tmp_path, "a.wav", "._a.wav", ".DS_Store", "Thumbs.db", "desktop.ini", "~$marks.xlsx", ".gitignore")
    make(tmp_path, "$RECYCLE.BIN/b.wav", "scores.csv", "scores.journal", "out/a.TextGrid", "out/a.html")
    corpus = read_corpus(tmp_path)
    assert (list(files_by_id(corpus)), corpus.warnings) == (["a"], ())


def test_a_video_does_not_take_an_id_from_the_audio_beside_it(tmp_path):
    corpus = read_corpus(make(tmp_path, "a.wav", "a.MOV", "x/b.wav", "y/b.mkv"))
    assert files_by_id(corpus) == {"a": "a.wav", "a.MOV": "a.MOV", "b": "x/b.wav", "y/b": "y/b.mkv"}
    assert "a is a.wav, b is x/b.wav" in corpus.warnings[0]
    matched = match_ratings(corpus, Ratings.from_rows([("a", "rater", 1), ("b.mkv", "rater", 2)]))
    assert [recording.path.name for recording in matched.recordings] == ["a.wav", "b.mkv"]


def test_ids_stay_distinct_with_doubled_extensions(tmp_path):
    assert len(files_by_id(read_corpus(make(tmp_path, "a.wav", "a.mov", "a.mov.wav")))) == 3


def test_loops_of_links(tmp_path):
    make(tmp_path, "a.wav")
    for name in ("loop", "loop.wav"):
        (tmp_path / name).symlink_to(tmp_path / name)
        with pytest.raises(DataError, match="cannot read"):
            read_corpus(tmp_path / name)
    passed_over, missing = read_corpus(tmp_path).warnings
    assert "1 whose link is broken or loops (loop)" in passed_over
    assert "loop.wav (a link that is broken or loops)" in missing
    (tmp_path / "list.csv").write_text("file\na.wav\nloop.wav\nloop/b.wav\n")
    assert "cannot find 2 audio files" in read_corpus(tmp_path / "list.csv").warnings[0]


@pytest.mark.parametrize("name", ["a.wav", "a.MOV", "blob"])
def test_one_recording_is_no_corpus(tmp_path, name):
    with pytest.raises(DataError, match="is one recording"):
        read_corpus(record(tmp_path / name))


def test_paths_as_windows_copies_them(tmp_path):
    make(tmp_path, "audio/a.wav")
    (tmp_path / "list.csv").write_text('file\n"""audio\\a.wav"""\nQ:\\class\\b.wav\n')
    corpus = read_corpus(tmp_path / "list.csv")
    assert (corpus.recordings[0].path, corpus.recordings[1].id) == (tmp_path / "audio/a.wav", "b")
    (tmp_path / "wav.scp").write_text("a audio\\a.wav\n")
    assert read_corpus(tmp_path).recordings[0].path == tmp_path / "audio/a.wav"


def test_tables_count_once_there_is_a_warning(tmp_path):
    make(tmp_path, "marks.csv")
    with pytest.raises(DataError, match=r"1 holding a table or report \(marks.csv\)"):
        read_corpus(tmp_path)
    (warning,) = read_corpus(make(tmp_path, "a.wav", "notes.txt")).warnings
    assert "passed over 2 files" in warning


def test_a_link_back_up_the_tree(tmp_path):
    (make(tmp_path, "x/a.wav") / "x/up").symlink_to(tmp_path)
    corpus = read_corpus(tmp_path)
    assert files_by_id(corpus) == {"a": "x/a.wav"}
    assert "up: through a link, this folder is listed already" in corpus.warnings[0]


def test_kaldi_prompts_are_cleaned_and_gaps_named(tmp_path):
    (make(tmp_path, "a.wav", "b.wav") / "wav.scp").write_text("a a.wav\nb b.wav\n")
    (tmp_path / "text").write_text("a WE\xa0GO\0\n", encoding="utf-8")
    (tmp_path / "utt2spk").touch()
    corpus = read_corpus(tmp_path)
    assert [recording.text for recording in corpus.recordings] == ["WE GO", None]
    speakers, prompts = corpus.warnings
    assert speakers.endswith("utt2spk lacks 2 recordings: a, b.")
    assert prompts.endswith("text lacks 1 recording: b.")
