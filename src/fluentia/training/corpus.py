"""Reading a corpus: a folder of audio, a manifest, or a Kaldi data directory."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fluentia.errors import DataError
from fluentia.files import StrPath
from fluentia.tables import Table, is_missing, read_table
from fluentia.tables.text import check_encoding
from fluentia.training.kaldi import read_kaldi
from fluentia.training.recording import AUDIO_EXTENSIONS, Corpus, Recording, without_extension
from fluentia.wording import counted, listing

_FILE_NAMES = (
    *("file", "path", "file path", "file name", "audio", "audio file", "audio path", "audio filepath"),
    *("wav", "wav file", "wav path", "recording", "fichier", "datei"),
)
_ID_NAMES = ("id", "recording id", "utterance id", "utt id", "clip id", "file id", "utterance", "utt")
_SPEAKER_NAMES = tuple(
    f"{word}{ending}"
    for word in ("speaker", "spk", "student", "learner", "candidate", "participant", "locuteur", "sprecher")
    for ending in ("", " id", " name")
)
_TEXT_NAMES = ("text", "prompt", "sentence", "transcript", "transcription")


def read_corpus(source: StrPath, *, encoding: str | None = None) -> Corpus:
    """List a corpus's recordings, without opening any.

    A listed file that does not exist stays in the corpus, with a warning, so that whoever reads it can
    report it with the other failures. `encoding` is that of a manifest or Kaldi file that is not Unicode.
    """
    check_encoding(encoding)
    path = Path(source)
    warnings: list[str] = []
    if path.name == "wav.scp" and path.is_file():
        recordings = read_kaldi(path.parent, warnings, encoding)
    elif (path / "wav.scp").is_file():
        recordings = read_kaldi(path, warnings, encoding)
    elif path.is_dir():
        recordings = _read_folder(path, warnings)
    elif path.suffix.lower() in AUDIO_EXTENSIONS:
        raise DataError(f"{path} is one recording. Give a folder, a manifest or a Kaldi data directory.")
    else:
        recordings = _read_manifest(path, warnings, encoding)

    missing = [str(recording.path) for recording in recordings if not os.path.isfile(recording.path)]
    if len(missing) == len(recordings):
        raise DataError(f"{path}: none of the audio files exists. Looked for {listing(missing, limit=3)}.")
    if missing:
        warnings.append(f"{path}: cannot find {counted(len(missing), 'audio file')}: {listing(missing)}.")
    return Corpus(path, tuple(recordings), tuple(warnings))


def listed_files(corpus: Corpus) -> list[str]:
    """Each recording's file as the corpus spells it: a manifest's own cell, or the path below the folder."""
    header = tuple(corpus.recordings[0].columns)
    title = header[Table(str(corpus.source), header, (), ()).require(*_FILE_NAMES)]
    return [recording.columns[title] for recording in corpus.recordings]


def _read_folder(folder: Path, warnings: list[str]) -> list[Recording]:
    found: list[tuple[str, ...]] = []  # as parts: sorting and comparing 100,000 Paths takes seconds
    visited: set[Path] = set()

    def report(error: OSError) -> None:
        warnings.append(f"cannot list {error.filename}: {error.strerror}.")

    for parent, children, names in os.walk(folder, onerror=report, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # a link back up the tree
            children.clear()
            continue
        visited.add(real)
        children[:] = sorted(name for name in children if not name.startswith(".") and name != "__MACOSX")
        above = Path(parent).relative_to(folder).parts
        found += [
            (*above, name) for name in names if not name.startswith(".") and without_extension(name) != name
        ]
        if "wav.scp" in names:
            warnings.append(
                f"{parent} is a Kaldi data directory. Give it instead, for its split and speakers."
            )
    if not found:
        raise DataError(f"{folder} holds no audio files (such as .wav, .flac, .mp3, .ogg, .m4a or .webm).")
    paths = ["/".join(parts) for parts in sorted(found)]
    relative = [unicodedata.normalize("NFC", path) for path in paths]
    root = folder.absolute()
    return [
        Recording(recording, root / path, columns={"file": name, "folder": name.rpartition("/")[0]})
        for recording, path, name in zip(_ids_from_paths(relative), paths, relative, strict=True)
    ]


def _ids_from_paths(paths: Sequence[str]) -> list[str]:
    """The shortest that is unique: the name without its extension, the path without it, or the path."""
    bare = [without_extension(path) for path in paths]
    stems = [path.rpartition("/")[2] for path in bare]
    stem_counts, bare_counts = Counter(stems), Counter(bare)
    return [
        stem if stem_counts[stem] == 1 else short if bare_counts[short] == 1 else path
        for stem, short, path in zip(stems, bare, paths, strict=True)
    ]


def _read_manifest(manifest: Path, warnings: list[str], encoding: str | None) -> list[Recording]:
    table = read_table(manifest, expect=(*_FILE_NAMES, *_ID_NAMES), encoding=encoding).without_summary_rows()
    warnings += table.warnings
    file_column = table.require(*_FILE_NAMES)
    id_column, speaker_column, text_column = (
        table.find(*names) for names in (_ID_NAMES, _SPEAKER_NAMES, _TEXT_NAMES)
    )
    rows = [index for index, row in enumerate(table.rows) if not is_missing(row[file_column])]
    if not rows:
        raise DataError(f"{table.source} names no file in {table.column_label(file_column)}.")
    if skipped := [
        str(table.row_numbers[index]) for index in sorted(set(range(len(table.rows))) - set(rows))
    ]:
        warnings.append(
            f"{table.source}: skipped {counted(len(skipped), 'row')} with no file: {listing(skipped)}."
        )

    files = [table.rows[index][file_column].replace("\\", "/") for index in rows]
    _refuse_repeats(table, rows, file_column, files)
    ids = _ids_from_paths(files)
    if id_column is not None:
        ids = [table.rows[index][id_column] or fallback for index, fallback in zip(rows, ids, strict=True)]
        _refuse_repeats(table, rows, id_column, ids)

    folder = manifest.absolute().parent
    recordings = []
    for index, recording, file in zip(rows, ids, files, strict=True):
        row = table.rows[index]
        speaker = None if speaker_column is None or is_missing(row[speaker_column]) else row[speaker_column]
        text = None if text_column is None else row[text_column] or None
        columns = {name: cell for name, cell in zip(table.header, row, strict=True) if name}
        recordings.append(Recording(recording, _locate(folder, file), speaker, text, columns))
    return recordings


def _refuse_repeats(table: Table, rows: list[int], column: int, values: list[str]) -> None:
    first_row: dict[str, int] = {}
    for index, value in zip(rows, values, strict=True):
        if first_row.setdefault(value, index) != index:
            raise DataError(
                f"{table.source}, {table.where(index, column)}: {value!r} is already in row "
                f"{table.row_numbers[first_row[value]]}. A manifest lists each recording once."
            )


def _locate(folder: Path, file: str) -> Path:
    """Cells have composed accents, but a file that came from macOS may have them apart."""
    if file.isascii():
        return folder / file
    spellings = [folder / file, folder / unicodedata.normalize("NFD", file)]
    return next((path for path in spellings if os.path.isfile(path)), spellings[0])
