import gc
import os

import pytest

from skeinway.core.errors import InputError
from skeinway.formats.io.files import collector_paused, read_bytes, write_atomically
from skeinway.formats.io.json import parse_json


def test_each_unreadable_path_gets_its_cause(tmp_path):
    (tmp_path / "big").write_bytes(b"12345")
    assert read_bytes(tmp_path / "big", "map", 5) == b"12345"
    for name, cause in ("absent", "does not exist"), (".", "is a folder"), ("big", "too large"):
        with pytest.raises(InputError, match=f"The map '{tmp_path}.*' .*{cause}"):
            read_bytes(tmp_path / name, "map", 4)


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    file = tmp_path / "flight"
    write_atomically(file, b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(file, b"new")
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(file, b"old")]


def test_a_write_follows_a_link_and_clears_up_after_a_kill_long_ago(tmp_path):
    (tmp_path / "link").symlink_to("a[1]")
    for name in ".a[1].0123abcd.partial", ".a[1].4567abcd.partial":
        (tmp_path / name).touch()
    os.utime(tmp_path / name, (0, 0))
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "a[1]").read_bytes() == b"new"
    assert [path.name for path in tmp_path.glob(".*")] == [".a[1].0123abcd.partial"]


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="a device or a pipe"):
        write_atomically(tmp_path / "pipe", b"new")


def test_a_name_in_another_letter_case_is_suggested(tmp_path):
    (tmp_path / "City.GeoJSON").touch()
    with pytest.raises(InputError, match=r"Did you mean 'City\.GeoJSON'"):
        read_bytes(tmp_path / "city.geojson", "map", 4)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_may_open_with_a_byte_order_mark(encoding):
    assert parse_json('["é"]'.encode(encoding), "It") == ["é"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a":\n}', "line 2"),
        (b"[" * 100_000, "recursion"),
        ('"é"'.encode("cp1252"), "not UTF-8"),
        (b'[{"a": 1, "a": 2}]', 'duplicate key "a"'),
    ],
    ids=["syntax", "nesting", "encoding", "repeat"],
)
def test_bad_json_gets_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_json(data, "It")


def test_the_collector_resumes_after_an_error():
    with pytest.raises(InputError), collector_paused():
        parse_json(b"", "It")
    assert gc.isenabled()
