"""The processes of an MPI job: what they exchange, and how they all end when one does.

Every exchange begins with a roll call: an allreduce of one flag, "the run is over". A rank that has finished or failed
sets it in the next one, wherever the others are, so none is left waiting in a collective that it will never join.
"""

import functools
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2v.errors import Error, Failure, Signalled, reason
from w2v.system import files, machine
from w2v.system.signals import deferred_signals

T = TypeVar("T")

PIECE_BYTES = 1 << 22
"""The longest message. MPI counts in 32 bits, and its buffers grow with the message."""
PATIENCE_SECONDS = 5.0
"""How long a rank that has to stop waits for the others, which may have hours of text to read."""
_EAGER_SECONDS, _MAX_SLEEP = 0.01, 0.02


class NoLibrary(Error):
    """This process cannot join the job, and those that can will wait for it."""


class _Over(BaseException):
    """Another rank has ended the run."""


class Ranks:
    """MPI's collectives, safe against a rank's failure. Every rank has to make the same calls in the same order."""

    def __init__(self, mpi: Any) -> None:
        self._mpi, self._world = mpi, mpi.COMM_WORLD
        self.rank: int = self._world.rank
        self.size: int = self._world.size
        self.host: str = mpi.Get_processor_name()

    def run(self, lead: Callable[[], T], follow: Callable[[], NoReturn]) -> T:
        """Call `lead` on rank 0 and `follow` on the others, until one ends. Every rank gets its result or failure."""
        try:
            result = follow() if self.rank else lead()
        except _Over:
            return self._conclude(None, None)  # type: ignore[no-any-return]
        except BaseException as error:
            self._conclude(None, error, first=True)
            raise
        return self._conclude(result, None, first=True)  # type: ignore[no-any-return]

    def follow(self) -> NoReturn:
        """Call each function that rank 0 broadcasts, until the run ends."""
        while True:
            self.broadcast()()

    def leave(self) -> None:
        """Tell the launcher that this process ends in order. It waits for the others, so rank 0 has had its say."""
        with deferred_signals() as signals:
            self._mpi.Finalize()
            signals.clear()

    def broadcast(self, value: Any = None, root: int = 0) -> Any:
        """Return on every rank the `value` of `root`, which may be of any size."""
        with self._together():
            return self._broadcast(value, root)

    def allgather(self, value: T) -> list[T]:
        """Return a list of every rank's small `value`."""
        with self._together():
            values: list[T] = self._world.allgather(value)
        return values

    def broadcast_array(self, array: NDArray[Any]) -> None:
        """Overwrite `array` with rank 0's. It may be a view that leaves out padding."""
        with self._together():
            self._broadcast_array(array, 0)

    def allreduce(self, array: NDArray[Any]) -> None:
        """Overwrite a contiguous `array` with its sum over the ranks."""
        with self._together():
            for piece in _pieces(array):
                _wait(self._world.Iallreduce(self._mpi.IN_PLACE, piece))

    def barrier(self) -> None:
        """Wait for all ranks after work of any length. If the wait goes on, a signal ends the job."""
        with deferred_signals() as signals:
            if self._roll_call(False, lambda: Failure.of(Signalled(signals[0])) if signals else None):
                raise _Over

    @contextmanager
    def _together(self) -> Iterator[None]:
        """Wrap one exchange: hold signals back, and first make sure that no rank has ended the run."""
        with deferred_signals():
            if self._roll_call(False):
                raise _Over
            yield

    def _roll_call(self, over: bool, reason_to_stop: Callable[[], Failure | None] = lambda: None) -> bool:
        """Return whether the run is over for any rank. A rank with a reason to stop aborts after `PATIENCE_SECONDS`."""
        answer, calm_until = np.array([over], np.int32), time.monotonic()

        def watch() -> None:
            nonlocal calm_until
            if not (failure := reason_to_stop()):
                calm_until = time.monotonic()
            # Where several have failed alike, the first has ended the job before the next speaks.
            elif time.monotonic() - calm_until > PATIENCE_SECONDS * (1 + self.rank / self.size):
                failure.show()
                self._world.Abort(failure.status)

        _wait(self._world.Iallreduce(self._mpi.IN_PLACE, answer), watch)
        return bool(answer[0])

    def _conclude(self, result: Any, error: BaseException | None, first: bool = False) -> Any:
        """Agree on how the run ended. A rank that is `first` to know has to tell the others."""
        failure = Failure.of(error) if error else None
        if failure and failure.message and self.rank:
            failure = failure._replace(message=f"rank {self.rank} on {self.host}: {failure.message}")
        with deferred_signals() as signals:
            if first:
                self._roll_call(True, lambda: failure)
            failures = [each for each in self._world.allgather(failure) if each]
            result = None if failures else self._broadcast(result, 0)
            signals.clear()  # There is nothing left for them to stop.
        if failures and (self.rank or not error):
            raise failures[0].exception() from error
        return result

    def _broadcast(self, value: Any, root: int) -> Any:
        content = bytearray(pickle.dumps(value, pickle.HIGHEST_PROTOCOL) if self.rank == root else b"")
        length = np.array([len(content)])
        self._broadcast_array(length, root)
        content = content or bytearray(length[0])
        self._broadcast_array(np.frombuffer(content, np.uint8), root)
        return value if self.rank == root else pickle.loads(content)

    def _broadcast_array(self, array: NDArray[Any], root: int) -> None:
        for piece in _pieces(array):
            packed = np.ascontiguousarray(piece)
            _wait(self._world.Ibcast(packed, root))
            piece[:] = packed


def _pieces(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Cut an array into runs of rows that each fit in one message."""
    rows = max(1, PIECE_BYTES // max(array[:1].nbytes, 1))
    return (array[start : start + rows] for start in range(0, len(array), rows))


def _wait(request: Any, watch: Callable[[], None] = lambda: None) -> None:
    """Wait for a request, sleeping more and more between polls, which adds at most a twentieth to the wait.

    MPI's own wait spins, on a core that the awaited rank may need.
    """
    started = time.monotonic()
    while not request.Test():
        if (waited := time.monotonic() - started) < _EAGER_SECONDS:
            machine.yield_core()
        else:
            time.sleep(min(waited / 20, _MAX_SLEEP))
            watch()


@functools.cache
def world() -> Ranks:
    """Join the job. A process that no launcher started is a job of one rank."""
    if files.WINDOWS:
        raise NoLibrary("-mpi 1 does not run on Windows; leave it out to train on this machine's cores")
    try:
        from mpi4py import MPI
    except ModuleNotFoundError:
        raise NoLibrary('-mpi 1 needs mpi4py, the mpi extra; in a clone of w2v, run: pip install ".[mpi]"') from None
    except (ImportError, RuntimeError) as error:
        cause = reason(error).splitlines()[0]
        raise NoLibrary(f"mpi4py finds no MPI library ({cause}); load your cluster's, or pip install mpich") from None
    if MPI.COMM_WORLD.size == 1 and machine.launch().among_others:
        raise Error(
            "several processes were started, but MPI sees each alone; "
            "use the mpiexec of the library that mpi4py loads, or srun with its --mpi option"
        )
    return Ranks(MPI)
