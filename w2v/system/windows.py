"""What Windows has in place of the POSIX calls that this package makes. Elsewhere the module is empty."""

import sys

if sys.platform == "win32":
    import _winapi
    import ctypes
    import io
    import msvcrt
    import threading
    from collections.abc import Callable
    from typing import Any

    _position = threading.Lock()
    """Windows reads and writes at a file's one position, so threads take turns."""

    def preadv(descriptor: int, buffers: list[memoryview], offset: int) -> int:
        """Read into the first buffer from `offset` on, and return the number of bytes."""
        with _position, io.FileIO(descriptor, "r", closefd=False) as file:
            file.seek(offset)
            return file.readinto(buffers[0]) or 0

    def pwrite(descriptor: int, data: memoryview, offset: int) -> int:
        """Write from `offset` on, and return the number of bytes."""
        with _position, io.FileIO(descriptor, "w", closefd=False) as file:
            file.seek(offset)
            return file.write(data)

    def _c_function(transfer: Callable[[int, memoryview, int], int]) -> Any:
        """Return `transfer` as a C function for kernels to call. Each call takes the GIL for a moment."""

        def call(descriptor: int, address: int, size: int, offset: int) -> int:
            try:
                return transfer(descriptor, memoryview((ctypes.c_char * size).from_address(address)), offset)
            except OSError:  # ctypes would print it and return any number, which a kernel might take for success.
                return -1

        return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)(call)

    c_pread = _c_function(lambda descriptor, memory, offset: preadv(descriptor, [memory], offset))
    c_pwrite = _c_function(pwrite)

    def has_data(descriptor: int) -> bool:
        """Return whether a pipe holds bytes. For a console, which cannot tell, the answer is no."""
        try:
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0])
        except OSError:
            return False
