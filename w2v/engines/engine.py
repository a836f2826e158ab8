"""What the training loop needs from whatever runs the chunks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from w2v.models.learner import Tally


@dataclass
class Progress:
    """How far an epoch has come. While no engine runs, every chunk before `place` is done and tallied."""

    epoch: int = 0
    place: int = 0
    tally: Tally = Tally()  # noqa: RUF009


class Engine(Protocol):
    """It starts from the weights as they are when it is made, and its kernels are compiled by then."""

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """Advance to the end of the epoch, or until `keep_going`, which the calling thread asks often, says no."""

    def settle(self) -> None:
        """Bring the learner's own weights up to date with all that has run."""
