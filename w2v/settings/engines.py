"""The flags of every model that learns in epochs: how a long run is watched, and who does the training."""

from dataclasses import dataclass

from w2v.errors import UsageError
from w2v.settings.flags import switch
from w2v.settings.results import Epochs, OutputSettings


@dataclass(frozen=True, kw_only=True)
class Engines(Epochs, OutputSettings):
    """What the training loop reads."""

    mpi: bool = switch(False, "Train as one rank of mpiexec or srun. Needs the mpi extra.")
    deterministic: bool = switch(
        False, "The same seed and number of threads give the same bytes. Each thread holds a copy of the model."
    )

    def check(self) -> None:
        """Refuse flags that contradict each other."""
        super().check()
        if self.deterministic and self.mpi:
            raise UsageError("-deterministic 1 cannot hold with -mpi 1, since MPI adds in any order; keep one")

    def stored(self) -> dict[str, object]:
        """Return the flags that shape the vectors, among which `-deterministic 1` puts `-threads`."""
        return super().stored() | ({"threads": self.asked_threads} if self.deterministic else {})

    @property
    def asked_threads(self) -> int:
        """The number that `-threads` gives, even above this machine's cores, or else `workers`."""
        return self.threads or self.workers
