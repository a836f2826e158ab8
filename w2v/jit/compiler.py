"""The decorators that compile kernels with Numba.

Kernels run without Numba's memory manager: they cannot allocate or return an array, and in exchange a slice
costs no reference counting. Callers pass in every buffer.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from w2v.errors import Error
from w2v.jit.cache import attach_cache

F = TypeVar("F", bound=Callable[..., Any])

_FLAGS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

if numba.config.DISABLE_JIT:
    raise Error("NUMBA_DISABLE_JIT is set, but w2v's kernels cannot run as plain Python; unset it, or set it to 0")


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(**_FLAGS)(function)
    attach_cache(dispatcher, function)
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """Compile a function that only kernels call. It becomes part of its callers, and of their cache."""
    return cast(F, numba.njit(**_FLAGS, forceinline=True, no_cpython_wrapper=True)(function))


def specialized(function: F, *arguments: Any) -> F:
    """Compile a kernel for the exact types of `arguments`, and return an entry point that skips Numba's dispatch.

    Numba otherwise works out the types at each call while it holds the GIL. For nested tuples that takes long enough
    to limit the number of threads that one process can keep busy.
    """
    return cast(F, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))
