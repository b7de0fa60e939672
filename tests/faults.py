"""A hook before each file operation, to fail it or to see what a kill there would leave."""

import io
import os
from contextlib import contextmanager

import pytest

from skeinway.formats.io.atomic_folder import WORK

OPERATIONS = [(io, "open")] + [
    (os, name) for name in ("open", "replace", "unlink", "link", "mkdir", "rmdir", "fsync")
]


@contextmanager
def before_each_operation(hook):
    is_hooked = True

    def hooked(operation):
        def call(*args, **kwargs):
            nonlocal is_hooked
            if is_hooked:
                is_hooked = False
                try:
                    hook()
                finally:
                    is_hooked = True
            return operation(*args, **kwargs)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        for module, name in OPERATIONS:
            patch.setattr(module, name, hooked(getattr(module, name)))
        yield


def contents(folder, *, hidden=False):
    """Each file's bytes, by its path within a folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and (hidden or WORK not in path.parts)
    }


def filled(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def left_by_kills(folder, write):
    """The different contents that a folder passes through."""
    states = []
    with before_each_operation(lambda: states.append(contents(folder, hidden=True))):
        write()
    return [state for at, state in enumerate(states) if state not in states[:at]]
