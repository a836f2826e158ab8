"""Compiled kernels kept on disk between runs.

Numba's own cache keeps stale code when a callee in another file changes, and fails on a read-only install or a
cut-off file. This one is keyed on every kernel's source, checks what it reads, and is skipped if it cannot be
written. It changes none of Numba's settings. It does use Numba's private calls, and is skipped too if they fail.
"""

import functools
import hashlib
import os
import pickle
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import llvmlite
import numba
import numpy
import platformdirs

from w2v import report
from w2v.errors import Error, reason
from w2v.system import files, machine

_DIGEST_BYTES = hashlib.sha256().digest_size
_SILENT_SECONDS = 1.0
"""A wait that lasts longer than this is reported."""
_MAX_SECONDS_TO_WAIT = 20.0
"""The slowest kernel compiles in less, so a process that holds a lock this long is probably suspended."""
_UNUSED_SECONDS = 30 * 24 * 3600
"""The time after which the folder of a version that nobody runs is removed."""
_FOLDER_NAME = re.compile(r"[0-9a-f]{16}")
_ENTRY_NAME = re.compile(r"w2v\..+-[0-9a-f]{16}(\.lock)?")

_compiling = threading.local()
"""Its `locks` lists, for each kernel that this thread is in the midst of compiling, what to release afterwards."""
_works = True
"""Whether the cache is in use. It turns False once Numba's private calls have failed."""
_waits = True
"""Whether to wait for other processes that compile. It turns False once a wait has timed out."""
_has_helper = False
"""Whether the process that holds a lock is likely to be this one's own helper."""


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Make the Numba `dispatcher` of `function` keep its machine code on disk."""
    with _using_private_calls():
        cache = _KernelCache(f"{function.__module__}.{function.__qualname__}", dispatcher._cache)
        compile_or_load = dispatcher.compile

        def compile_and_unlock(*arguments: Any, **keywords: Any) -> Any:
            locks = vars(_compiling).setdefault("locks", [])
            with ExitStack() as stack:
                locks.append(stack)
                stack.callback(locks.pop)
                return compile_or_load(*arguments, **keywords)

        dispatcher._cache, dispatcher.compile = cache, compile_and_unlock


@contextmanager
def compiling_ahead(kernel: Callable[..., Any], compile_it: Callable[[], object]) -> Iterator[None]:
    """If the cache has no form of `kernel` yet, call `compile_it` in another process while the block runs.

    Numba compiles on one core, so only a second process can overlap the largest kernel with the others and with the
    reading. The lock on its entry makes this process wait for it. If that process fails, this one simply compiles.
    """
    global _has_helper
    helper = None
    with suppress(OSError):
        name, folder = f"{kernel.__module__}.{kernel.__qualname__}", _folder()
        if _works and machine.can_start_helper() and os.access(folder, os.W_OK) and not any(folder.glob(f"{name}-*")):
            code = "import pickle, sys; sys.path, call = pickle.loads(bytes.fromhex(sys.argv[1])); pickle.loads(call)()"
            task = pickle.dumps((sys.path, pickle.dumps(compile_it))).hex()
            quiet = subprocess.DEVNULL
            helper = subprocess.Popen([sys.executable, "-c", code, task], stdin=quiet, stdout=quiet, stderr=quiet)
            _has_helper = True
    try:
        yield
    finally:
        if helper:
            helper.kill()
            helper.wait()
            _has_helper = False


class _KernelCache:
    """The cached machine code of one function: a file for each signature and CPU.

    Numba calls `load_overload` before it compiles and `save_overload` after. All else goes to its own idle cache.
    """

    def __init__(self, name: str, idle_cache: Any) -> None:
        self._name, self._idle_cache = name, idle_cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._idle_cache, name)

    def load_overload(self, *arguments: Any, **_: Any) -> Any:
        """Return the cached code, or None to have it compiled. Only a process that finds none takes the lock."""
        with _using_private_calls(), suppress(OSError):
            if _works:
                signature, context = arguments
                path = self._path(signature, context.codegen())
                if not (payload := _read(path)):
                    _lock(path)
                    payload = _read(path)
                if payload:
                    return _rebuild(payload, context)
        _before_first_compiling()
        return None

    def save_overload(self, *arguments: Any, **_: Any) -> None:
        """Write newly compiled code. A file that is left incomplete fails its digest, and is compiled again."""
        with _using_private_calls(), suppress(OSError):
            if _works:
                from numba.core.serialize import dumps

                signature, compiled = arguments
                payload = dumps(compiled._reduce())
                self._path(signature, compiled.codegen).write_bytes(hashlib.sha256(payload).digest() + payload)

    def _path(self, signature: Any, codegen: Any) -> Path:
        return _folder() / f"{self._name}-{_short_digest((signature, codegen.magic_tuple()))}"


@contextmanager
def _using_private_calls() -> Iterator[None]:
    """Go on without the cache, after one warning, if this version of Numba has changed what the block calls."""
    global _works
    try:
        yield
    except (MemoryError, Error):
        raise
    except Exception as error:
        if _works:
            report.warning(
                f"the compile cache does not work with Numba {numba.__version__} ({reason(error)}), so every run "
                "compiles; install w2v again to get a version of Numba that it supports"
            )
        _works = False


def _read(path: Path) -> bytes | None:
    """Return what the file holds after its digest, or None if it is missing or does not match the digest."""
    with suppress(OSError):
        content = path.read_bytes()
        if content[:_DIGEST_BYTES] == hashlib.sha256(content[_DIGEST_BYTES:]).digest():
            return content[_DIGEST_BYTES:]
    return None


def _rebuild(payload: bytes, context: Any) -> Any:
    """Return Numba's compiled function for what `save_overload` wrote."""
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys

    if b"NRT_" in payload:  # Starting Numba's memory manager compiles it, and kernels hardly call it.
        rtsys.initialize(context)
    return CompileResult._rebuild(context, *pickle.loads(payload))


def _lock(path: Path) -> None:
    """Lock `path` until its kernel is compiled, so that under `make -j` one process compiles and the others load.

    The lock only saves work, so a wait for it ends. A kernel that is compiled for its caller takes none.
    """
    global _waits
    if len(_compiling.locks) > 1:
        return
    file = _compiling.locks[0].enter_context(open(f"{path}.lock", "ab"))  # noqa: SIM115
    if not _waits or _acquire(file, _SILENT_SECONDS):
        return
    if not _has_helper:
        _say_once("Waiting for another run of w2v that is compiling")
    if not _acquire(file, _MAX_SECONDS_TO_WAIT):
        _waits = False
        report.summary("That run may be suspended, so this one goes on without it")


def _acquire(file: BinaryIO, seconds: float) -> bool:
    """Try to lock `file` for up to `seconds`, and return False if another process still has it then."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            files.lock(file.fileno())
            return True
        time.sleep(0.05)
    return False


_say_once = functools.cache(report.summary)


def _short_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _folder() -> Path:
    """Return this version's folder in the user's cache, marked as in use. Raise `OSError` if there can be none.

    Only the user may enter it, since its entries are unpickled.
    """
    root = os.environ.get("W2V_CACHE_DIR") or platformdirs.user_cache_dir("w2v", appauthor=False)
    if root.startswith("~"):
        raise FileNotFoundError("there is no home folder")
    folder = Path(root, _source_digest())
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # A read-only cache still serves.
        os.utime(folder)
    return folder


@functools.cache
def _source_digest() -> str:
    """Return a digest of the compiler's version and of all source that compiled code can depend on.

    That is `jit`, every module that imports it, and `corpus`, from whose plain modules kernels take constants.
    """
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {llvmlite.__version__} {numpy.__version__}".encode())
    for path in sorted(package.rglob("*.py")):
        if b"w2v.jit" in (source := path.read_bytes()) or path.parent.name in ("jit", "corpus"):
            digest.update(source)
    return digest.hexdigest()[:16]


@functools.cache
def _before_first_compiling() -> None:
    """Say that this run compiles, and clear away the folders of versions that are no longer used."""
    later = "; set W2V_CACHE_DIR to a writable folder to keep the result"
    with suppress(OSError):
        if os.access(own := _folder(), os.W_OK):
            later = "; later runs skip this"
            for folder in own.parent.iterdir():
                with suppress(OSError):
                    _remove_if_unused(folder)
    report.summary(f"Compiling for this CPU, which takes some seconds{later if _works else ''}")


def _remove_if_unused(folder: Path) -> None:
    """Remove `folder` if it is this user's, holds nothing but cache entries, and no run has used it for a month."""
    if not _FOLDER_NAME.fullmatch(folder.name) or folder.is_symlink() or not files.is_own(folder):
        return
    entries = list(folder.iterdir())
    if not entries or not all(_ENTRY_NAME.fullmatch(entry.name) for entry in entries):
        return
    if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
        for entry in entries:
            entry.unlink()
        folder.rmdir()
