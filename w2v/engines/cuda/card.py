"""The card as the engine uses it: memory, queues and kernels. All calls of CuPy are here."""

import importlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2v.errors import Error, reason

LANES = 32
_OLDEST = 60
"""The first compute capability with an atomic sum of doubles."""


class Mirror(NamedTuple):
    """An array in page-locked memory, which the card can copy while it computes, and room for it on the card."""

    host: NDArray[Any]
    memory: Any


class Card:
    """The first one that `CUDA_VISIBLE_DEVICES` leaves."""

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
        if capability < _OLDEST:
            raise _missing(f"the card has compute capability {capability / 10}, below {_OLDEST / 10}")
        # The first real call sets up the card, for up to a second, which the reading of the corpus hides.
        waker = ThreadPoolExecutor(1)
        self._awake = waker.submit(self._runtime.deviceSynchronize)
        waker.shutdown(wait=False)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the failures of the card into an `Error`."""
        try:
            self._awake.result()
            yield
        except (self._runtime.CUDARuntimeError, self._cuda.driver.CUDADriverError) as error:
            raise Error(
                f"the card failed: {_first_line(error)}; check it with nvidia-smi, or use -device cpu"
            ) from None

    def kernels(self, source: str, options: tuple[str, ...], *names: str) -> list[Any]:
        """Compiled now, or taken from CuPy's cache."""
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
        return int(self._runtime.memGetInfo()[0])

    def allocate(self, size: int) -> Any:
        """So many bytes at `.ptr`, freed with the result. CuPy's pool would keep them for the life of the process."""
        return self._cuda.Memory(size)

    def mirror(self, shape: tuple[int, ...], dtype: DTypeLike) -> Mirror:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        pinned = self._cuda.PinnedMemoryPointer(self._cuda.PinnedMemory(size), 0)
        return Mirror(np.frombuffer(pinned, dtype).reshape(shape), self.allocate(size))

    def upload(self, array: NDArray[Any], address: int) -> None:
        array = np.ascontiguousarray(array)
        if array.size:
            self._runtime.memcpy(address, array.ctypes.data, array.nbytes, self._runtime.memcpyHostToDevice)
            self._runtime.deviceSynchronize()  # From ordinary memory, the copy returns before it has arrived.

    def download(self, array: NDArray[Any], address: int) -> None:
        """Into a contiguous array."""
        if array.size:
            self._runtime.memcpy(array.ctypes.data, address, array.nbytes, self._runtime.memcpyDeviceToHost)

    def queue(self) -> "Queue":
        return Queue(self._runtime, self._cuda.Stream(non_blocking=True))


class Queue:
    """Work that the card does in order, and alongside that of other queues. Only waiting blocks."""

    def __init__(self, runtime: Any, stream: Any) -> None:
        self._runtime, self._stream = runtime, stream

    def upload(self, mirror: Mirror, rows: int) -> None:
        host, kind = mirror.host[:rows], self._runtime.memcpyHostToDevice
        self._runtime.memcpyAsync(mirror.memory.ptr, host.ctypes.data, host.nbytes, kind, self._stream.ptr)

    def download(self, mirror: Mirror) -> None:
        host, kind = mirror.host, self._runtime.memcpyDeviceToHost
        self._runtime.memcpyAsync(host.ctypes.data, mirror.memory.ptr, host.nbytes, kind, self._stream.ptr)

    def launch(self, kernel: Any, warps: int, arguments: Sequence[object]) -> None:
        with self._stream:
            kernel((warps,), (LANES,), tuple(arguments))

    def follow(self, other: "Queue") -> None:
        """What comes next waits for all that `other` holds now."""
        self._stream.wait_event(other._stream.record())

    def wait(self) -> None:
        self._stream.synchronize()

    def drain(self) -> None:
        """Wait at the end of a run, which has already reported any failure that matters."""
        with suppress(self._runtime.CUDARuntimeError):
            self.wait()


def _missing(cause: str) -> Error:
    return Error(
        '-device cuda needs an NVIDIA card, its driver and the gpu extra (in a clone of w2v: pip install ".[gpu]"), '
        f"but: {cause}; set up what is missing, or use -device cpu"
    )


def _first_line(error: BaseException) -> str:
    """Some of CuPy's messages are a page long, and start with a rule."""
    return next((line.strip().rstrip(".") for line in reason(error).splitlines() if line.strip(" =")), "")
