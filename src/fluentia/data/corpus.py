"""Reading a corpus: a folder of audio, a manifest, or a Kaldi data directory."""

import os
import unicodedata
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from fluentia.core.files import StrPath
from fluentia.core.wording import counted, listing
from fluentia.data.folder import is_recording, read_folder
from fluentia.data.kaldi import read_kaldi
from fluentia.data.recording import Corpus, Recording, ids_from_paths
from fluentia.errors import DataError
from fluentia.tables import Table, is_missing, read_table
from fluentia.tables.table import column_letters
from fluentia.tables.text import check_encoding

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
MANIFEST_NAMES = (*_FILE_NAMES, *_ID_NAMES)  # any of them marks the header


def read_corpus(source: StrPath, *, encoding: str | None = None) -> Corpus:
    """List a corpus's recordings, without decoding any.

    A listed file that does not exist stays in the corpus, with a warning, so that whoever reads it can
    report it with the other failures. `encoding` is that of a manifest or Kaldi file that is not Unicode.
    """
    check_encoding(encoding)
    path = Path(source)
    warnings: list[str] = []
    try:
        path.stat()
    except OSError as error:  # a loop of links too
        raise DataError(f"cannot read {path}: {error.strerror or error}.") from error
    if path.name == "wav.scp" and path.is_file():
        recordings = read_kaldi(path.parent, warnings, encoding)
    elif os.path.lexists(path / "wav.scp"):
        recordings = read_kaldi(path, warnings, encoding)
    elif path.is_dir():
        recordings = read_folder(path, warnings)
    elif is_recording(str(path)):
        raise DataError(
            f"{path} is one recording. Give a folder, a manifest or a Kaldi data directory. "
            "`fluentia score` takes a single recording."
        )
    else:
        recordings = _read_manifest(path, warnings, encoding)

    missing = [_as_missing(recording) for recording in recordings if not os.path.isfile(recording.path)]
    if len(missing) == len(recordings):
        raise DataError(f"{path}: none of the audio files exists. Looked for {listing(missing, limit=3)}.")
    if missing:
        warnings.append(f"{path}: cannot find {counted(len(missing), 'audio file')}: {listing(missing)}.")
    return Corpus(path, tuple(recordings), tuple(warnings))


def _as_missing(recording: Recording) -> str:
    if os.path.islink(recording.path):
        return f"{recording.path} (a link that is broken or loops)"
    if os.name != "nt" and any(PureWindowsPath(part).drive == part for part in recording.path.parts):
        return f"{recording.path} (a Windows drive; make the path relative to the list)"
    return str(recording.path)


def listed_files(corpus: Corpus) -> list[str]:
    """Each recording's file as the corpus spells it: a manifest's own cell, or the path below the folder."""
    header = tuple(corpus.recordings[0].columns)
    title = header[Table(str(corpus.source), header, (), ()).require(*_FILE_NAMES)]
    return [recording.columns[title] for recording in corpus.recordings]


def _read_manifest(manifest: Path, warnings: list[str], encoding: str | None) -> list[Recording]:
    listed = listed_recordings(read_table(manifest, expect=MANIFEST_NAMES, encoding=encoding), warnings)
    folder = manifest.absolute().parent
    return [replace(recording, path=_locate(folder, str(recording.path))) for recording in listed]


def listed_recordings(table: Table, warnings: list[str]) -> list[Recording]:
    """A manifest's recordings, with their paths as it gives them. No file is looked for."""
    table = table.without_summary_rows()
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

    # Windows' "Copy as path" adds the quotation marks.
    files = [table.rows[index][file_column].strip('"').replace("\\", "/") for index in rows]
    _refuse_repeats(table, rows, file_column, files)
    ids = ids_from_paths(files, warnings if id_column is None else [])
    if id_column is not None:
        ids = [table.rows[index][id_column] or fallback for index, fallback in zip(rows, ids, strict=True)]
        _refuse_repeats(table, rows, id_column, ids)

    names = distinct_names(table)
    recordings = []
    for index, recording, file in zip(rows, ids, files, strict=True):
        row = table.rows[index]
        speaker = None if speaker_column is None or is_missing(row[speaker_column]) else row[speaker_column]
        text = None if text_column is None else row[text_column] or None
        columns = {name: cell for name, cell in zip(names, row, strict=True) if name}
        recordings.append(Recording(recording, Path(file), speaker, text, columns))
    return recordings


def distinct_names(table: Table) -> list[str]:
    """The header, with a name of its own for each column that holds something."""
    names: set[str] = set()
    header = []
    for column, title in enumerate(table.header):
        letters = column_letters(table.file_columns[column] if table.file_columns else column)
        name = title or (f"column {letters}" if any(table.column(column)) else "")
        while name and name in names:
            name = f"{name} (column {letters})"
        names.add(name)
        header.append(name)
    return header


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
