"""Names for the array types in use. Docstrings give the shapes."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Colours: TypeAlias = NDArray[np.uint8]
Position: TypeAlias = Sequence[float] | Floats
