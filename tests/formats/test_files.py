import gc
import os

import pytest

from skeinway.core.errors import InputError
from skeinway.formats.files import collector_paused, parse_json, read_bytes, write_atomically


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


def test_json_may_open_with_a_byte_order_mark():
    assert parse_json('["é"]'.encode("utf-8-sig"), "It") == ["é"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b'{"a":\n}', "line 2"), (b"[" * 100_000, "recursion"), ("[]".encode("utf-16"), "not UTF-8")],
    ids=["syntax", "nesting", "encoding"],
)
def test_bad_json_gets_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_json(data, "It")


def test_the_collector_resumes_after_an_error():
    with pytest.raises(InputError), collector_paused():
        parse_json(b"", "It")
    assert gc.isenabled()
