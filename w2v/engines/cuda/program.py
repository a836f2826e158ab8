"""The CUDA source, its compiler's options, and the structs that its kernels take."""

import re
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

LARGEST_SIZE = 1024
"""A step holds five vectors in registers, and a warp has room for 8,160 floats."""
_QUAD = 128


def source(name: str = "train.cu") -> str:
    """With its headers pasted in, because CuPy's cache would not notice a change in one that is only named."""
    text = resources.files(__package__).joinpath(name).read_text("utf-8")
    return re.sub(r'^#include "(.+)"$', lambda include: source(include[1]), text, flags=re.MULTILINE)


def options(size: int, composes: bool) -> tuple[str, ...]:
    return ("--std=c++17", f"-DQUADS={_quads(size)}", f"-DCOMPOSES={composes:d}")


def register_bytes(size: int) -> int:
    """Of a vector as a warp holds it."""
    return 4 * _QUAD * _quads(size)


def struct(**fields: Any) -> NDArray[Any]:
    """A C struct of these NumPy scalars and structs, in this order. CuPy passes an array of one element by value."""
    record = np.zeros((), np.dtype([(name, value.dtype) for name, value in fields.items()], align=True))
    for name, value in fields.items():
        record[name] = value
    return record


def pointer(memory: Any) -> np.uint64:
    return np.uint64(memory.ptr)


def _quads(size: int) -> int:
    return -(-size // _QUAD)
