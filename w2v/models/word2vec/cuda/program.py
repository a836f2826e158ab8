"""The CUDA source, its compiler's options, and the structs that its kernels take."""

import re
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.models.word2vec.cuda.device import LANES

MAX_SIZE = 1024
"""A step holds five vectors in registers, and a warp has space for 8,160 floats."""
_QUAD = 128
"""The columns of which each lane holds four."""
_SHARED_BYTES = 48 << 10
"""The shared memory that a block may have on every GPU."""


def source(name: str = "train.cu") -> str:
    """Return the source with its headers pasted in. CuPy's cache would miss a change in one that is only named."""
    text = resources.files(__package__).joinpath(name).read_text("utf-8")
    return re.sub(r'^#include "(.+)"$', lambda include: source(include[1]), text, flags=re.MULTILINE)


def options(size: int, window: int, composes: bool, paced: bool) -> tuple[str, ...]:
    """Return the compiler's options. A warp gets a slot for each word of its window, as far as shared memory goes."""
    quads = -(-size // _QUAD)
    slots = min(2 * window + 1, LANES, _SHARED_BYTES // (2 * 4 * _QUAD * quads))
    return ("--std=c++17", f"-DQUADS={quads}", f"-DSLOTS={slots}", f"-DCOMPOSES={composes:d}", f"-DPACED={paced:d}")


def struct(**fields: Any) -> NDArray[Any]:
    """Return a C struct of these NumPy scalars and structs, in this order, which CuPy passes by value."""
    record = np.zeros((), np.dtype([(name, value.dtype) for name, value in fields.items()], align=True))
    for name, value in fields.items():
        record[name] = value
    return record


def pointer(memory: Any) -> np.uint64:
    """Return the address of memory on the GPU, as a kernel takes it."""
    return np.uint64(memory.ptr)
