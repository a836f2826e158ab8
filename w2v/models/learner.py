"""What an engine and the training loop need from a model that learns in epochs."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class Tally(NamedTuple):
    """What some chunks came to."""

    words: int = 0
    """The measure of progress and speed."""
    predictions: int = 0
    loss: float = 0.0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.words + other.words, self.predictions + other.predictions, self.loss + other.loss)

    @property
    def mean_loss(self) -> float:
        return self.loss / max(self.predictions, 1)


Worker = Callable[[int, int], Tally]
"""Trains the chunk at (epoch, place), both from 0. What it does depends on those two and the weights alone."""


class Learner(Protocol):
    chunks: int
    """Chunks in an epoch. Each takes a small part of a second, since signals wait for it."""
    words: int
    """The sum of an epoch's `Tally.words`."""
    unit: str
    """What `words` counts."""

    def worker(self, workers: int) -> Worker:
        """A worker with buffers of its own, for one of `workers` threads. Its kernels are compiled by now."""

    def rate(self, epoch: int, place: int) -> float:
        """The learning rate as the chunk at `place` begins."""

    def check(self, tally: Tally) -> None:
        """Raise an `Error` if an epoch's tally so far shows that the run has diverged."""
