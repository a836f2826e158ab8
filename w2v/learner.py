"""The contract between a model that learns in epochs, the engine that runs it, and the training loop.

An epoch is a numbered list of chunks. A `Learner` knows how to train them and which arrays that changes. An `Engine`
queues the chunks for its workers. Neither knows more of the other than this module says, so any learner gets
threads and checkpoints. One that is `Replicable` can have `-deterministic` and `-mpi` too.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Ints
from w2v.jit.atomic import add_double, fetch_add
from w2v.jit.compiler import inlined
from w2v.jit.rows import row_address

_NO_UPDATES = np.zeros(0)
_TAKEN, _CLOSED = range(2)
_python_workers = threading.Lock()


class TrainStats(NamedTuple):
    """Totals of words, predictions and loss over some chunks."""

    words: int = 0
    """Words of the corpus, before any subsampling. Progress and speed are measured in these."""
    predictions: int = 0
    loss: float = 0.0

    def plus(self, other: "TrainStats") -> "TrainStats":
        """Return the totals of both."""
        return TrainStats(self.words + other.words, self.predictions + other.predictions, self.loss + other.loss)

    @property
    def mean_loss(self) -> float:
        """The loss of an average prediction."""
        return self.loss / max(self.predictions, 1)


class Parameter(NamedTuple):
    """One array that training changes."""

    name: str
    """Its name in a model file."""
    array: NDArray[Any]
    """A view of the live values, with a vector or a single number in each row.

    Kernels work on whole SIMD vectors, so a row's vector must be followed by enough padding that never changes.
    """
    updates_per_row: Doubles = _NO_UPDATES
    """How many steps of the whole run are expected to write each row. Only the merging of replicas needs it."""
    partners: tuple[str, ...] = ()
    """The parameters whose rows make up this one's gradient, such as the output vectors for the input vectors."""
    is_sum: bool = False
    """Whether it is a running total, like AdaGrad's, to which the changes of all replicas simply add."""


def named_arrays(parameters: Iterable[Parameter]) -> dict[str, NDArray[Any]]:
    """Return the arrays as a model file holds them: by name, and without those that have no rows."""
    return {parameter.name: parameter.array for parameter in parameters if len(parameter.array)}


class ChunkQueue(NamedTuple):
    """Some chunks of an epoch, which any number of workers take in turn, and the totals of those that are trained.

    Kernels use it through `take_chunk` and `add_stats`, so that a thread needs no GIL from one chunk to the next.
    """

    epoch: int
    indices: Ints
    state: Ints
    """How often a chunk has been asked for, and whether the queue is closed."""
    totals: Doubles

    @classmethod
    def of(cls, epoch: int, indices: Sequence[int] | Ints, stats: TrainStats | None = None) -> "ChunkQueue":
        """Return a queue of these chunks, whose totals start from `stats`."""
        totals = np.array(stats or TrainStats(), np.float64)
        return cls(epoch, np.asarray(indices, np.int64), np.zeros(2, np.int64), totals)

    @property
    def taken(self) -> int:
        """The number of chunks that are trained or being trained. They are always the first ones."""
        return min(int(self.state[_TAKEN]), len(self.indices))

    @property
    def stats(self) -> TrainStats:
        """The totals so far. The loss is added last and read first, so its mean is never too high."""
        loss, predictions, words = self.totals[::-1].tolist()
        return TrainStats(int(words), int(predictions), loss)

    def close(self) -> None:
        """Give out no more chunks."""
        self.state[_CLOSED] = 1


@inlined
def take_chunk(queue: ChunkQueue) -> int:
    """Return the index of the next chunk, which the caller then has to train, or -1 if there is none."""
    if fetch_add(row_address(queue.state, _CLOSED), 0):
        return -1
    turn = fetch_add(row_address(queue.state, _TAKEN), 1)
    return int(queue.indices[turn]) if turn < len(queue.indices) else -1


@inlined
def add_stats(queue: ChunkQueue, words: int, predictions: int, loss: float) -> None:
    """Add the `TrainStats` of a finished chunk to the totals."""
    add_double(row_address(queue.totals, 0), words)
    add_double(row_address(queue.totals, 1), predictions)
    add_double(row_address(queue.totals, 2), loss)


Worker = Callable[[ChunkQueue], None]
"""Trains chunks from a queue until it gives no more. What a chunk does depends only on its index, the epoch and the
parameters."""


def python_worker(train: Callable[[int, int], TrainStats]) -> Worker:
    """Return a worker that calls `train(epoch, index)` for each chunk. That suits long chunks, as it takes the GIL."""

    def worker(queue: ChunkQueue) -> None:
        while True:
            with _python_workers:
                if queue.state[_CLOSED] or (turn := queue.taken) == len(queue.indices):
                    return
                queue.state[_TAKEN] += 1
            stats = train(queue.epoch, queue.indices.item(turn))
            with _python_workers:
                queue.totals[:] += stats

    return worker


def train_chunks(worker: Worker, epoch: int, indices: Sequence[int]) -> TrainStats:
    """Have one worker train these chunks in order, and return their totals."""
    worker(queue := ChunkQueue.of(epoch, indices))
    return queue.stats


class Learner(Protocol):
    """A model in training, together with its corpus."""

    epochs: int
    chunks: int
    """The number of chunks in an epoch. Each should take a small part of a second, since signals wait for it."""
    words: int
    """The sum of `TrainStats.words` over an epoch."""
    max_workers: int
    """The number of workers above which stale updates would harm this run."""

    @property
    def parameters(self) -> Sequence[Parameter]:
        """Every array that training changes. With the position in the run, they are its whole state."""

    def worker(self, workers: int) -> Worker:
        """Return a worker for one of `workers` threads that share the parameters, with its kernels compiled."""

    def rate(self, epoch: int, index: int) -> float:
        """Return the learning rate at the start of a chunk."""

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` if an epoch's totals so far show that the run has diverged."""


class Replicable(Learner, Protocol):
    """A learner whose parameters follow gradients, so that several copies of them can be trained and merged."""

    def replica(self) -> Learner:
        """Return the same learner with its own copy of the parameters, laid out in the same way."""


@dataclass
class Progress:
    """How far an epoch has come. While no engine runs, all chunks before `chunk_index` are trained and in `stats`."""

    epoch: int = 0
    chunk_index: int = 0
    stats: TrainStats = field(default_factory=TrainStats)


class Engine(Protocol):
    """A way to run a learner's chunks. It starts from the parameters as they are when it is made."""

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """Advance to the end of the epoch, or until `keep_going`, which the calling thread asks often, says no."""

    def synchronize(self) -> None:
        """Bring the learner's own parameters up to date with all that has been trained."""

    def close(self) -> None:
        """End whatever would outlive the run, such as threads."""


Record = dict[str, Any]
"""An epoch's line of the log."""
