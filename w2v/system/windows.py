"""What Windows has in place of the POSIX calls that this package makes. Elsewhere the module is empty."""

import sys

if sys.platform == "win32":
    import _winapi
    import ctypes
    import io
    import msvcrt
    import threading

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

    def _memory(address: int, size: int) -> memoryview:
        return memoryview((ctypes.c_char * size).from_address(address))

    # Kernels call these as C functions. Each call takes the GIL for a moment.
    _c_function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
    c_pread = _c_function(lambda descriptor, address, size, at: preadv(descriptor, [_memory(address, size)], at))
    c_pwrite = _c_function(lambda descriptor, address, size, at: pwrite(descriptor, _memory(address, size), at))

    def has_data(descriptor: int) -> bool:
        """Return whether a pipe holds bytes. For a console, which cannot tell, the answer is no."""
        try:
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0])
        except OSError:
            return False
