"""A stand-in for the `cupy` module, whose GPU is the CPU. It has only what the engine calls.

Memory starts as garbage, and a stream does nothing until something waits for it. A missing upload or wait thus gives
a wrong result here too.
"""

import ctypes
import functools
import os
import shlex
import subprocess
import tempfile
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import numpy as np

HEADER = Path(__file__).with_name("emulator.h")
FAILURES = {1: "the lanes of a warp diverged", 2: "the arguments have other sizes than the kernel's"}


@functools.cache
def build(source, options):
    """`W2V_EMULATOR_FLAGS` goes to the compiler, for sanitizers."""
    exports = "".join(f"EXPORT({name})\n" for name in ("subsample", "train") if f"{name}(" in source)
    flags = ["-O1", "-shared", "-fPIC", "-fno-strict-aliasing", "-include", HEADER, *options]
    with tempfile.TemporaryDirectory() as folder:
        flags += ["-o", f"{folder}/kernels.so", *shlex.split(os.environ.get("W2V_EMULATOR_FLAGS", ""))]
        subprocess.run(["g++", *flags, "-x", "c++", "-"], input=f"{source}\n{exports}", text=True, check=True)
        return ctypes.CDLL(f"{folder}/kernels.so")


class CUDARuntimeError(RuntimeError):
    pass


class Memory:
    def __init__(self, size):
        self.bytes = np.full(size, 0xFF, np.uint8)
        self.ptr = self.bytes.ctypes.data if size else 0


class Stream:
    def __init__(self, gpu):
        self._gpu, self._work, self._done = gpu, deque(), 0
        self.ptr = len(gpu.streams)
        gpu.streams.append(self)

    def __enter__(self):
        self._gpu.current = self

    def __exit__(self, *_):
        self._gpu.current = None

    @property
    def busy(self):
        return bool(self._work)

    def put(self, work):
        self._work.append(work)

    def record(self):
        return functools.partial(self._run_until, self._done + len(self._work))

    wait_event = put

    def synchronize(self):
        self.record()()

    def _run_until(self, count):
        while self._done < count:
            self._done += 1
            self._work.popleft()()


class Kernel:
    kernel = SimpleNamespace(ptr=0)

    def __init__(self, gpu, library, name):
        self._gpu, self._name, self._launch = gpu, name, getattr(library, f"launch_{name}")

    def __call__(self, grid, block, arguments):
        assert block == (32,)
        assert all(isinstance(each, np.generic | np.ndarray) and each.size == 1 for each in arguments)
        self._gpu.current.put(functools.partial(self._run, grid[0], [each.tobytes() for each in arguments]))

    def _run(self, warps, values):
        self._gpu.launches.append((self._name, warps))
        failure = self._launch(warps, (ctypes.c_char_p * 3)(*values), (ctypes.c_size_t * 3)(*map(len, values)))
        assert not failure, FAILURES[failure]


class EmulatedCupy:
    def __init__(self, capability=90, multiprocessors=132, resident_warps=16, free_bytes=10**10):
        self.streams, self.current, self.launches, self.capability = [], None, [], capability
        runtime = SimpleNamespace(
            CUDARuntimeError=CUDARuntimeError,
            memcpyHostToDevice=1,
            memcpyDeviceToHost=2,
            getDeviceCount=lambda: 1,
            memGetInfo=lambda: (free_bytes, free_bytes),
            deviceSynchronize=lambda: [stream.synchronize() for stream in self.streams],
            memcpy=lambda to, source, size, kind: ctypes.memmove(to, source, size),
            memcpyAsync=lambda to, source, size, kind, stream: self.streams[stream].put(
                lambda: ctypes.memmove(to, source, size)
            ),
        )
        self.cuda = SimpleNamespace(
            runtime=runtime,
            driver=SimpleNamespace(
                CUDADriverError=CUDARuntimeError,
                occupancyMaxActiveBlocksPerMultiprocessor=lambda kernel, threads, shared_bytes: resident_warps,
            ),
            compiler=SimpleNamespace(CompileException=CUDARuntimeError),
            nvrtc=SimpleNamespace(getVersion=lambda: (12, 9)),
            Device=lambda: SimpleNamespace(
                compute_capability=str(self.capability), attributes={"MultiProcessorCount": multiprocessors}
            ),
            Memory=Memory,
            PinnedMemory=Memory,
            PinnedMemoryPointer=lambda memory, offset: memory.bytes[offset:],
            Stream=lambda non_blocking: Stream(self),
        )

    def RawModule(self, *, code, options):
        library = build(code, (*options, f"-D__CUDA_ARCH__={self.capability}0"))
        return SimpleNamespace(get_function=functools.partial(Kernel, self, library))
