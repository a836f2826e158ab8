"""Compiled kernels kept on disk between runs.

Numba's own cache keeps stale code when a callee in another file changes, and fails on a read-only install or a
cut-off file. This one is keyed on every kernel's source, checks what it reads, and is skipped if it cannot be
written. It changes none of Numba's settings.
"""

import fcntl
import functools
import hashlib
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from w2v import report

_DIGEST_BYTES = hashlib.sha256().digest_size
_compiling = threading.local()


class KernelCache(NullCache):  # type: ignore[misc]
    """The cached machine code of one function: a file for each signature and CPU."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def attach(self, dispatcher: Any) -> None:
        compile_or_load = dispatcher.compile

        def compile_in_turn(signature: Any) -> Any:
            with global_compiler_lock, _other_processes_wait(f"{self._name}-{_short_digest(signature)}.lock"):
                return compile_or_load(signature)

        dispatcher._cache = self
        dispatcher.compile = compile_in_turn

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            content = self._path(signature, context.codegen()).read_bytes()
            digest, payload = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
            if digest == hashlib.sha256(payload).digest():
                if b"NRT_" in payload:  # Starting Numba's memory manager compiles it, and kernels hardly call it.
                    rtsys.initialize(context)
                return CompileResult._rebuild(context, *pickle.loads(payload))
        _announce()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        payload = serialize.dumps(compiled._reduce())
        with suppress(OSError):  # A file left incomplete fails its digest and is compiled again.
            self._path(signature, compiled.codegen).write_bytes(hashlib.sha256(payload).digest() + payload)

    def _path(self, signature: Any, codegen: Any) -> Path:
        return _folder() / f"{self._name}-{_short_digest((signature, codegen.magic_tuple()))}"


def _short_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _folder() -> Path:
    """This version's folder in the user's cache. Raises `OSError` if there can be none."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = os.environ.get("W2V_CACHE_DIR") or os.path.join(home, "w2v")
    if root.startswith("~"):
        raise FileNotFoundError("there is no home folder")
    folder = Path(root, _source_digest())
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@functools.cache
def _source_digest() -> str:
    """Changes with any source that compiled code can depend on, and with the compiler.

    That is every user of this package, and `corpus`, whose plain modules lend kernels their constants.
    """
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {llvmlite.__version__} {numpy.__version__}".encode())
    for path in sorted(package.rglob("*.py")):
        if b"w2v.native" in (source := path.read_bytes()) or path.parent.name in ("native", "corpus"):
            digest.update(source)
    return digest.hexdigest()[:16]


@contextmanager
def _other_processes_wait(lock: str) -> Iterator[None]:
    """Under `make -j`, one process compiles a kernel and the others then load it."""
    with ExitStack() as stack:
        if not getattr(_compiling, "locked", False):  # Compiling a kernel compiles those that it calls.
            _compiling.locked = True
            stack.callback(setattr, _compiling, "locked", False)
            with suppress(OSError):
                fcntl.flock(stack.enter_context(open(_folder() / lock, "wb")), fcntl.LOCK_EX)
        yield


@functools.cache
def _announce() -> None:
    try:
        kept = os.access(_folder(), os.W_OK)
    except OSError:
        kept = False
    later = "later runs skip this" if kept else "set W2V_CACHE_DIR to a writable folder to keep the result"
    report.summary(f"Compiling for this CPU, which takes some seconds; {later}")
