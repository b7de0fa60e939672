"""What commands show on standard error while they work."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from skeinway.core.progress import Progress

_SECONDS_A_LINE = 3.0


class _CompileNotice(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, _: object) -> None:
        if not self.has_spoken:
            self.has_spoken = True
            print(
                "Compiling kernels. This takes about a minute, once.", file=sys.stderr, flush=True
            )

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so, once, if a kernel is not in the cache."""
    with event.install_listener("numba:compile", _CompileNotice()):
        yield


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each running stage on a terminal. Elsewhere, a line every few seconds."""
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich import console, progress

    terminal = console.Console(stderr=True)
    with progress.Progress(console=terminal, transient=True, redirect_stdout=False) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(stage: str, done: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1.0)
            bars.update(tasks[stage], completed=done, visible=done < 1.0)

        yield show


class _Lines:
    def __init__(self) -> None:
        self._shown = time.monotonic()

    def __call__(self, stage: str, done: float) -> None:
        if 0.0 < done < 1.0 and time.monotonic() - self._shown > _SECONDS_A_LINE:
            self._shown = time.monotonic()
            print(f"{stage}: {done:.0%}", file=sys.stderr, flush=True)
