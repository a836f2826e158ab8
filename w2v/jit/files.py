"""Reading and writing a file from inside a kernel, which then needs no GIL to get its next piece of work.

A memory map would do the same, but every page that it touched would count as the process's memory.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from w2v.errors import Error
from w2v.jit.compiler import inlined
from w2v.jit.operations import int32, int64, operation
from w2v.jit.rows import address


class OpenFile(NamedTuple):
    """A scratch file that holds an array of `length` elements."""

    descriptor: int
    length: int
    pread: int
    pwrite: int
    """The addresses of the two C functions. They differ in each process, so cached code cannot hold them."""


@inlined
def read_at(file: OpenFile, start: int, values: NDArray[Any]) -> None:
    """Fill a contiguous array with the file's elements from `start` on."""
    _transfer(file.pread, file.descriptor, address(values), values.size * values.itemsize, start * values.itemsize)


@inlined
def write_at(file: OpenFile, start: int, values: NDArray[Any]) -> None:
    """Replace the file's elements from `start` on with those of a contiguous array."""
    _transfer(file.pwrite, file.descriptor, address(values), values.size * values.itemsize, start * values.itemsize)


@inlined
def _transfer(function: int, descriptor: int, memory: int, size: int, offset: int) -> None:
    """Call `pread` or `pwrite` until it has moved all the bytes."""
    while size:
        done = _call(function, descriptor, memory, min(size, 1 << 30), offset)
        if done <= 0:
            raise Error("cannot use a scratch file, as its disk is full or failing; choose another with -temp-dir")
        memory, size, offset = memory + done, size - done, offset + done


@operation(types.int64, types.intp, types.int32, types.intp, types.int64, types.int64)
def _call(builder: Any, function: Any, *arguments: Any) -> Any:
    """Call the C function at an address, which has the signature of `pread`."""
    signature = ir.FunctionType(int64, [int32, int64, int64, int64])
    return builder.call(builder.inttoptr(function, signature.as_pointer()), arguments)
