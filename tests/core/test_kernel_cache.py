import os
import time

import pytest

from skeinway.core import kernel_cache
from skeinway.core.jit import kernel


def doubled(value):
    return value + value


def compilations(*values):
    """How many forms a new process would compile to double some values."""
    compiled = kernel(doubled)
    assert [compiled(value) for value in values] == [2 * value for value in values]
    return compiled.stats.cache_misses.total()


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    monkeypatch.setenv("SKEINWAY_CACHE", str(tmp_path))
    monkeypatch.setattr("skeinway.core.jit.source_hash", lambda _: "f" * 16)
    return tmp_path / "kernels"


def test_a_damaged_entry_is_compiled_again_and_mended(kernels):
    assert (compilations(3), compilations(3)) == (1, 0)
    (entry,) = kernels.glob("*/*")
    whole = entry.read_bytes()
    flipped = whole[:900] + bytes([whole[900] ^ 1]) + whole[901:]
    for damaged in (b"", bytes(len(whole)), whole[:-1], flipped):
        entry.write_bytes(damaged)
        assert (compilations(3), compilations(3)) == (1, 0)


def test_an_entry_never_serves_another_signature(kernels):
    assert (compilations(3), compilations(1.25), compilations(3, 1.25)) == (1, 1, 0)
    first, second = kernels.glob("*/*")
    second.write_bytes(first.read_bytes())
    assert compilations(3, 1.25) == 1


def test_a_cache_that_cannot_be_written_costs_only_time(kernels):
    kernels.write_text("not a folder")
    assert (compilations(3), compilations(3)) == (1, 1)


def test_kernels_that_nothing_has_used_for_long_are_deleted(kernels):
    for name, days in ("a" * 16, 1), ("b" * 16, -1), ("mine", 1):
        (kernels / name).mkdir(parents=True)
        then = time.time() - (kernel_cache.UNUSED_DAYS + days) * 86_400
        os.utime(kernels / name, (then, then))
    compilations(3)
    assert sorted(path.name for path in kernels.iterdir()) == ["b" * 16, "f" * 16, "mine"]
