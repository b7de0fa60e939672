"""Replacing one run's files in a folder with another's, so that the two never stand side by side.

New files wait in a hidden folder until all are on disk. Only then do the old ones leave, in the
reverse of the order in which files arrive. So the last file is there only when all the rest are.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock, Timeout

from skeinway.core.errors import InputError
from skeinway.formats.io.files import write_durably

PREVIOUS = "previous"
WORK = ".skeinway"
"""Holds each job's lock, and its files that are not yet in place."""


class HeldFolder:
    """A folder in which no other process does the same job."""

    def __init__(self, path: Path, job: str) -> None:
        self.path = path
        self.waiting = path / WORK / f"{job}.partial"
        self._under_way = path / WORK / f"{job}.moving"

    @property
    def was_cut_short(self) -> bool:
        """Whether a process ended while it moved files, and may have left some of a run."""
        return self._under_way.exists()

    def stage(self, contents: Mapping[str, bytes | Path]) -> list[Path]:
        """Put files on disk, out of sight. A path stands for the file there."""
        self.waiting.mkdir(exist_ok=True)
        folder = Path(mkdtemp(dir=self.waiting))
        files = [folder / f"{name}.partial" for name in contents]
        for file, content in zip(files, contents.values(), strict=True):
            if isinstance(content, Path):
                _duplicate(content, file)
            else:
                write_durably(file, content)
        return files

    def keep(self, run: Sequence[Path], displaced: Sequence[Path]) -> None:
        """Copy a whole run to previous/, in place of the one there. Both are as they arrived."""
        staged = self.stage({file.name: file for file in run})
        (self.path / PREVIOUS).mkdir(exist_ok=True)
        swap(self.path / PREVIOUS, displaced, staged)

    def replace(self, earlier: Sequence[Path], staged: Sequence[Path]) -> None:
        """Move staged files in, in place of a run whose files are listed as they arrived."""
        self._under_way.touch()
        swap(self.path, earlier, staged)
        self._under_way.unlink()


def swap(folder: Path, earlier: Sequence[Path], staged: Sequence[Path]) -> None:
    """Where two runs begin with one name, that file is replaced in one step, and never missing."""
    places = [folder / file.stem for file in staged]
    for file in reversed(earlier):
        if not file == earlier[0] == places[0]:
            file.unlink(missing_ok=True)
    for file, place in zip(staged, places, strict=True):
        file.replace(place)


def _duplicate(source: Path, file: Path) -> None:
    """A link takes no room on a full disk, but a memory card has none."""
    try:
        os.link(source, file)
    except OSError:
        write_durably(file, source.read_bytes())


@contextmanager
def held(path: Path, job: str, *, wait: bool = True) -> Iterator[HeldFolder]:
    """Create a folder and lock it for a job, such as "plan". An OSError becomes an InputError."""
    folder = HeldFolder(path, job)
    try:
        (path / WORK).mkdir(parents=True, exist_ok=True)
        with FileLock(path / WORK / f"{job}.lock", timeout=-1 if wait else 0):
            shutil.rmtree(folder.waiting, ignore_errors=True)
            try:
                yield folder
            finally:
                shutil.rmtree(folder.waiting, ignore_errors=True)
    except Timeout as error:
        raise InputError(
            f"Another 'skeinway {job}' is writing to '{path}'. "
            "Wait for it, or choose another folder."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write to '{path}': {error.strerror or error}.") from error


def require_folder(path: Path, files: Sequence[str] = ()) -> None:
    """Refuse a path that cannot become a folder with `files`, before time is spent on them."""
    existing = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    if not existing.is_dir():
        raise InputError(f"The output needs '{existing}' as a folder, but it is a file.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to '{existing}'. Choose another folder.")
    for file in (path / name for name in files):
        if file.is_dir():
            raise InputError(f"The output needs '{file}' as a file, but it is a folder.")
