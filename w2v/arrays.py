"""Short names for the array types that signatures use."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ids = NDArray[np.int32]
Ints = NDArray[np.int64]
Bits = NDArray[np.uint64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
