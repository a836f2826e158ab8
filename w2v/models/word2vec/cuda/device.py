"""The GPU as the engine uses it: memory, streams and kernels. All calls of CuPy are here."""

import importlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2v.errors import Error, reason

LANES = 32
_MIN_CAPABILITY = 60
"""The first compute capability with an atomic sum of doubles."""


class PinnedArray(NamedTuple):
    """An array in page-locked memory, which the GPU can copy while it computes, and space for it on the GPU."""

    host: NDArray[Any]
    memory: Any


class Device:
    """The first GPU that `CUDA_VISIBLE_DEVICES` leaves. Making one raises an `Error` if there is none to use."""

    def __init__(self) -> None:
        try:
            self._cupy = importlib.import_module("cupy")
            self._cuda = self._cupy.cuda
            self._runtime = self._cuda.runtime
            self._runtime.getDeviceCount()  # Raises for none.
            self._cuda.nvrtc.getVersion()
            device = self._cuda.Device()
            capability = int(device.compute_capability)
            self.multiprocessors: int = device.attributes["MultiProcessorCount"]
        except (ImportError, OSError, RuntimeError) as error:
            raise _missing(_first_line(error)) from None
        if capability < _MIN_CAPABILITY:
            raise _missing(f"the GPU has compute capability {capability / 10}, below {_MIN_CAPABILITY / 10}")
        # The first real call sets up the GPU, for up to a second, which the reading of the corpus hides.
        initializer = ThreadPoolExecutor(1)
        self._initialized = initializer.submit(self._runtime.deviceSynchronize)
        initializer.shutdown(wait=False)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the failures of the GPU within the block into an `Error`."""
        try:
            self._initialized.result()
            yield
        except (self._runtime.CUDARuntimeError, self._cuda.driver.CUDADriverError) as error:
            raise Error(f"the GPU failed: {_first_line(error)}; check it with nvidia-smi, or use -device cpu") from None

    def kernels(self, source: str, options: tuple[str, ...], *names: str) -> list[Any]:
        """Return the named kernels of a source, compiled now or taken from CuPy's cache."""
        try:
            module = self._cupy.RawModule(code=source, options=options)
            return [module.get_function(name) for name in names]
        except OSError as error:
            raise Error(f"CuPy cannot keep its kernels: {error}; set CUPY_CACHE_DIR to a writable folder") from None
        except (RuntimeError, self._cuda.compiler.CompileException) as error:
            raise _missing(_first_line(error)) from None

    def resident_warps(self, kernel: Any) -> int:
        """Return how many warps of a kernel the GPU can run at once, as its registers and shared memory allow."""
        warps: int = self._cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(kernel.kernel.ptr, LANES, 0)
        return warps * self.multiprocessors

    def free_bytes(self) -> int:
        """Return the free memory of the GPU."""
        return int(self._runtime.memGetInfo()[0])

    def allocate(self, size: int) -> Any:
        """Return `size` bytes at `.ptr`, freed with the result. CuPy's pool would keep them until the process ends."""
        return self._cuda.Memory(size)

    def pinned_array(self, shape: tuple[int, ...], dtype: DTypeLike) -> PinnedArray:
        """Allocate an array in page-locked memory and on the GPU."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        pinned = self._cuda.PinnedMemoryPointer(self._cuda.PinnedMemory(size), 0)
        return PinnedArray(np.frombuffer(pinned, dtype).reshape(shape), self.allocate(size))

    def upload(self, array: NDArray[Any], address: int) -> None:
        """Copy an array to an address on the GPU, and wait until it has arrived."""
        array = np.ascontiguousarray(array)
        if array.size:
            self._runtime.memcpy(address, array.ctypes.data, array.nbytes, self._runtime.memcpyHostToDevice)
            self._runtime.deviceSynchronize()  # From ordinary memory, the copy returns before it has arrived.

    def download(self, array: NDArray[Any], address: int) -> None:
        """Fill a contiguous array from an address on the GPU."""
        if array.size:
            self._runtime.memcpy(array.ctypes.data, address, array.nbytes, self._runtime.memcpyDeviceToHost)

    def stream(self) -> "Stream":
        """Return a new stream."""
        return Stream(self._runtime, self._cuda.Stream(non_blocking=True))


class Stream:
    """Work that the GPU does in order, and alongside that of other streams. Only waiting blocks."""

    def __init__(self, runtime: Any, stream: Any) -> None:
        self._runtime, self._stream = runtime, stream

    def upload(self, array: PinnedArray, rows: int) -> None:
        """Queue a copy of an array's first rows to the GPU."""
        host, kind = array.host[:rows], self._runtime.memcpyHostToDevice
        self._runtime.memcpyAsync(array.memory.ptr, host.ctypes.data, host.nbytes, kind, self._stream.ptr)

    def download(self, array: PinnedArray) -> None:
        """Queue a copy of a whole array from the GPU."""
        host, kind = array.host, self._runtime.memcpyDeviceToHost
        self._runtime.memcpyAsync(host.ctypes.data, array.memory.ptr, host.nbytes, kind, self._stream.ptr)

    def launch(self, kernel: Any, warps: int, arguments: Sequence[object]) -> None:
        """Queue a kernel with one warp in each block."""
        with self._stream:
            kernel((warps,), (LANES,), tuple(arguments))

    def follow(self, other: "Stream") -> None:
        """Make what is queued next wait for all that `other` holds now."""
        self._stream.wait_event(other._stream.record())

    def wait(self) -> None:
        """Wait until all that is queued is done."""
        self._stream.synchronize()

    def drain(self) -> None:
        """Wait at the end of a run, which has already reported any failure that matters."""
        with suppress(self._runtime.CUDARuntimeError):
            self.wait()


def _missing(cause: str) -> Error:
    return Error(
        '-device cuda needs an NVIDIA GPU, its driver and the gpu extra (in a clone of w2v: pip install ".[gpu]", '
        'or ".[gpu-cuda13]" for CUDA 13), '
        f"but: {cause}; set up what is missing, or use -device cpu"
    )


def _first_line(error: BaseException) -> str:
    """Return the first line of a message that says something. Some of CuPy's are a page long, and start with a rule."""
    return next((line.strip().rstrip(".") for line in reason(error).splitlines() if line.strip(" =")), "")
