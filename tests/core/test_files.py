"""Outputs are whole or absent, and stay as their owner set them up."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fluentia import OutputError, UsageError
from fluentia.core.files import atomic_folder, atomic_path, check_writable, clear_abandoned_drafts, write_text
from fluentia.tables import read_table, write_table


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def output(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    return tmp_path / "out.csv"


@pytest.mark.parametrize("permissions", [0o600, 0o664])
def test_permissions_are_kept_from_the_first_byte(output, permissions):
    output.chmod(permissions)
    with atomic_path(output) as draft:
        assert mode(draft) == permissions
        draft.write_text("new")
    assert (output.read_text(), mode(output)) == ("new", permissions)


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(tmp_path, output, exists):
    if not exists:
        output.unlink()
    (tmp_path / "link.csv").symlink_to("out.csv")
    write_text(tmp_path / "link.csv", "new")
    assert ((tmp_path / "link.csv").is_symlink(), output.read_text()) == (True, "new")


@pytest.mark.parametrize("name", ["a", "a/out.csv"])
def test_a_loop_of_links_is_named(tmp_path, name):
    (tmp_path / "a").symlink_to("b")
    (tmp_path / "b").symlink_to("a")
    with pytest.raises(UsageError, match="loop of links"):
        write_text(tmp_path / name, "new")


def test_a_pipe_is_written_into_with_no_byte_order_mark(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        write_table(pipe, ["id"], [["a"]])
    assert (received.result(), pipe.is_fifo()) == (b"id\na\n", True)


def test_standard_output_keeps_its_place_in_a_file(output):
    program = "from fluentia.core.files import write_text; print(1); write_text('/dev/stdout', '2'); print(3)"
    with output.open("a") as appended:
        subprocess.run([sys.executable, "-c", program], stdout=appended, check=True)
    assert output.read_text() == "old1\n23\n"


def test_a_read_only_file_is_refused_and_late_results_are_kept(output):
    output.chmod(0o444)
    with pytest.raises(UsageError, match="read-only"):
        check_writable(output)
    with pytest.raises(OutputError, match=r"read-only.*kept in .*out \(2\).csv"):
        write_text(output, "new")
    assert (output.read_text(), output.with_name("out (2).csv").read_text()) == ("old", "new")


def test_a_file_that_excel_holds_gets_advice_and_the_results_are_kept(output, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr("pathlib.Path.replace", in_use)
    for number in (2, 3):
        with pytest.raises(OutputError, match=rf"Excel.*kept in .*out \({number}\).csv"):
            write_text(output, f"try {number}")
    assert sorted(path.read_text() for path in output.parent.iterdir()) == ["old", "try 2", "try 3"]
    monkeypatch.setattr("os.open", in_use)
    with pytest.raises(OutputError, match="Excel"):
        check_writable(output)


def test_a_failure_names_the_output_and_leaves_the_old_one(output):
    with pytest.raises(OutputError, match=r"out\.csv: No space"), atomic_path(output):
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


def test_csv_has_a_byte_order_mark_and_reads_back(tmp_path):
    for name, start in (("a.CSV", b"\xef\xbb\xbfid"), ("a.tsv", b"id")):
        write_table(tmp_path / name, ["id", "score"], [["张伟", 3]])
        assert (tmp_path / name).read_bytes().startswith(start)
        assert list(read_table(tmp_path / name).header) == ["id", "score"]


def test_a_folder_is_replaced_through_its_link_with_its_permissions(tmp_path):
    (tmp_path / "model").mkdir(0o700)
    (tmp_path / "model" / "old").touch()
    (tmp_path / "link").symlink_to("model")
    with atomic_folder(tmp_path / "link", replace=True) as draft:
        (draft / "new").touch()
    assert sorted(os.listdir(tmp_path)) == ["link", "model"]
    assert (os.listdir(tmp_path / "model"), mode(tmp_path / "model")) == (["new"], 0o700)


def test_only_abandoned_drafts_are_cleared(tmp_path):
    old, recent, mine = (tmp_path / name for name in (f".{'a' * 32}.part", f".{'b' * 32}.part", ".my.part"))
    with atomic_folder(tmp_path / "model") as live:
        for folder in (old, recent, mine):
            folder.mkdir()
        for folder in (old, mine, live):
            os.utime(folder, (0, 0))
        clear_abandoned_drafts(tmp_path)
        assert set(tmp_path.glob("*.part")) == {recent, mine, live}
