import pytest

from fluentia.data.corpus import read_corpus
from fluentia.data.matching import match_ratings
from fluentia.errors import DataError
from fluentia.raters import Ratings


def make(folder, *names, **texts):
    for name, text in {**dict.fromkeys(names, "audio"), **texts}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def ids(corpus):
    return [recording.id for recording in corpus.recordings]


def rated(*names):
    return Ratings.from_rows((name, "rater", score) for score, name in enumerate(names))


def test_folder(tmp_path):
    make(tmp_path, "b.WAV", "007.mp3", "x/a.wav", "y/a.wav", "y/c.v2.flac", "d.wav", "d.ogg")
    make(tmp_path, "._b.WAV", "notes.txt", ".trash/e.wav", "__MACOSX/f.wav")
    (tmp_path / "x/loop").symlink_to(tmp_path)
    corpus = read_corpus(tmp_path)
    assert ids(corpus) == ["007", "b", "d.ogg", "d.wav", "x/a", "y/a", "c.v2"]
    assert corpus.recordings[-1].columns["folder"] == "y"


def test_manifest_paths_are_relative_to_it(tmp_path):
    manifest = "Class list\nSpeaker ID;File Name;Prompt;Age\n"
    manifest += "0001;audio\\01.wav;Hello, you;7\nNA;audio/é.wav;;8\n2;;;9\n"
    make(tmp_path, "audio/01.wav", "audio/e\u0301.wav", **{"list.csv": manifest})
    corpus = read_corpus(tmp_path / "list.csv")
    first, second = corpus.recordings
    assert (first.id, first.path) == ("01", tmp_path / "audio/01.wav")
    assert (first.speaker, first.text, first.columns["Age"]) == ("0001", "Hello, you", "7")
    assert (second.speaker, second.text, second.path.exists()) == (None, None, True)
    assert "1 row with no file: 5" in corpus.warnings[0]


def test_missing_file_stays_listed_with_a_warning(tmp_path):
    corpus = read_corpus(make(tmp_path, "a.wav", m="id,file\n1,a.wav\n2,gone.wav\n") / "m")
    assert ids(corpus) == ["1", "2"]
    assert "gone.wav" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("id,file\n1,a.wav\n1,b.wav\n", r"row 3, column A \(id\): '1' is already in row 2"),
        ("id,file\n1,a.wav\n2,a.wav\n", r"row 3, column B \(file\)"),
        ("id,speaker\n1,x\n", "no column named 'file'"),
        ("file\nelsewhere/a.wav\n", "none of the audio files exists"),
    ],
)
def test_bad_manifest(tmp_path, manifest, message):
    with pytest.raises(DataError, match=message):
        read_corpus(make(tmp_path, "a.wav", "b.wav", m=manifest) / "m")


def test_folder_without_audio(tmp_path):
    with pytest.raises(DataError, match="no audio files"):
        read_corpus(make(tmp_path, "notes.txt"))


def test_kaldi_directory_as_downloaded_from_openslr(tmp_path):
    make(tmp_path, "WAVE/SPEAKER0001/000010011.WAV", "WAVE/SPEAKER0002/000020011.WAV")
    lists = {
        "wav.scp": "000010011\tWAVE/SPEAKER0001/000010011.WAV\r\n000020011 WAVE/SPEAKER0002/000020011.WAV\n",
        "text": "000010011\tWE CALL IT BEAR\n000020011\n",
        "utt2spk": "000010011 0001\n000020011 0002\n",
        "spk2age": "0001\t6\n0002\t21\n",
        "spk2gender": "0001\tm\n",
    }
    corpus = read_corpus(make(tmp_path / "train", **lists))
    first, second = corpus.recordings
    assert first.path == tmp_path / "WAVE/SPEAKER0001/000010011.WAV"
    assert (first.id, first.speaker, first.text, second.text) == (
        "000010011",
        "0001",
        "WE CALL IT BEAR",
        None,
    )
    assert [(r.columns["age"], r.columns["gender"]) for r in corpus.recordings] == [("6", "m"), ("21", "")]
    assert read_corpus(tmp_path / "train/wav.scp").recordings == corpus.recordings
    assert tmp_path / "train/text" in corpus.files
    assert "is a Kaldi data directory" in read_corpus(tmp_path).warnings[0]


def test_kaldi_command_is_refused_and_not_run(tmp_path):
    with pytest.raises(DataError, match="commands are never run"):
        read_corpus(make(tmp_path, **{"wav.scp": f"a touch {tmp_path}/ran |\n"}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav.scp": "a a.wav\n", "segments": "u a 0 1\n"}, "segments"),
        ({"wav.scp": "a a.wav\na b.wav\n"}, "line 2: 'a' is listed twice"),
        ({"wav.scp": "a all.ark:17\n"}, "not a file of its own"),
    ],
)
def test_kaldi_forms_that_cannot_work(tmp_path, files, message):
    with pytest.raises(DataError, match=message):
        read_corpus(make(tmp_path, "a.wav", **files))


def test_ratings_follow_the_recordings_and_leftovers_are_listed(tmp_path):
    corpus = read_corpus(make(tmp_path, "001.wav", "01.wav", "b.v2.opus", "x/c.wav", "y/c.wav", "z.wav"))
    matched = match_ratings(corpus, rated("y\\c.wav", "b.v2.wav", "gone", "01", "001.wav"))
    assert ids(matched) == list(matched.ratings.ids) == ["001", "01", "b.v2", "y/c"]
    assert matched.ratings.sum_by_id(matched.ratings.scores).tolist() == [4, 3, 1, 0]
    assert (matched.ratings_without_audio, matched.audio_without_ratings) == (("gone",), ("x/c", "z"))
    assert matched.warnings == ("1 rated id without audio: gone.", "2 recordings without ratings: x/c, z.")


def test_id_wins_over_another_recordings_file_name(tmp_path):
    corpus = read_corpus(make(tmp_path, "1.wav", "2.wav", m="id,file\n1,2.wav\n2,1.wav\n") / "m")
    assert match_ratings(corpus, rated("1")).recordings[0].path.name == "2.wav"
    assert match_ratings(corpus, rated("1.wav")).recordings[0].path.name == "1.wav"


def test_lost_zeros_and_case_match_only_where_there_is_no_doubt(tmp_path):
    corpus = read_corpus(make(tmp_path, "0007.wav", "Anna.wav", "01.wav", "001.wav", "x/c.wav", "y/c.wav"))
    matched = match_ratings(corpus, rated("7", "anna.WAV", "1", "c"))
    assert (ids(matched), matched.ratings_without_audio) == (["0007", "Anna"], ("1", "c"))
    for said in ("c (x/c, y/c)", "anna.WAV to Anna", "leading zeros: 7 to 0007"):
        assert said in "\n".join(matched.warnings)


@pytest.mark.parametrize(
    ("names", "message"), [(["x"], "no rated id matches"), (["a", "a.wav"], "both name")]
)
def test_ratings_that_cannot_be_matched(tmp_path, names, message):
    with pytest.raises(DataError, match=message):
        match_ratings(read_corpus(make(tmp_path, "a.wav")), rated(*names))
