"""A learning curve as TensorBoard's event files."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from skeinway.core.errors import InputError

if TYPE_CHECKING:
    from skeinway.learning.dqn.trainer import Round


def require_tensorboard() -> None:
    if find_spec("tensorboardX") is None:
        raise InputError("TensorBoard logs need a further package. Install skeinway[tensorboard].")


@contextmanager
def tensorboard_log(folder: Path) -> Iterator[Callable[[Sequence["Round"]], None]]:
    """Gives a function that logs the rounds of a curve which it has not yet seen, by updates.

    TensorBoard hides what earlier runs logged in the folder.
    """
    from tensorboardX import SummaryWriter

    try:
        writer = SummaryWriter(str(folder.absolute()), purge_step=0, flush_secs=2)
    except OSError as error:
        raise InputError(f"Cannot write to '{folder}': {error.strerror}.") from error
    logged = 0

    def log(curve: Sequence["Round"]) -> None:
        nonlocal logged
        for scores in curve[logged:]:
            for name, value in scores._asdict().items():
                if name != "updates" and math.isfinite(value):
                    writer.add_scalar(name, value, scores.updates)
        logged = len(curve)

    with writer:
        yield log
