"""Atomic operations for kernels. A lock is one int32 in any array: 0 while it is free."""

from typing import Any

from numba import types

from w2v.jit.compiler import inlined
from w2v.jit.operations import int32, operation

_TRIES = 256


@inlined
def try_lock(address: int) -> bool:
    """Take the lock at an address, or give up after some microseconds, since its holder may have lost its core."""
    for _ in range(_TRIES):  # noqa: SIM110
        if not _set(address):
            return True
    return False


@operation(types.void, types.intp)
def unlock(builder: Any, address: Any) -> None:
    """Free the lock at an address, after all that was written under it."""
    builder.store_atomic(int32(0), builder.inttoptr(address, int32.as_pointer()), "release", 4)


@operation(types.int64, types.intp, types.int64)
def fetch_add(builder: Any, address: Any, amount: Any) -> Any:
    """Add to the int64 at an address and return what was there, in one step."""
    return builder.atomic_rmw("add", builder.inttoptr(address, amount.type.as_pointer()), amount, "seq_cst")


@operation(types.void, types.intp, types.float64)
def add_double(builder: Any, address: Any, amount: Any) -> None:
    """Add to the float64 at an address, in one step."""
    builder.atomic_rmw("fadd", builder.inttoptr(address, amount.type.as_pointer()), amount, "seq_cst")


@operation(types.int32, types.intp)
def _set(builder: Any, address: Any) -> Any:
    """Write 1 to an address and return what was there, in one step."""
    return builder.atomic_rmw("xchg", builder.inttoptr(address, int32.as_pointer()), int32(1), "acquire")
