"""Flags that choose who does the training."""

from dataclasses import dataclass

from w2v.errors import UsageError
from w2v.settings.flags import Settings, choice, switch


@dataclass(frozen=True, kw_only=True)
class Engines(Settings):
    device: str = choice("cpu", "Where to train. cuda is an NVIDIA card, and needs the gpu extra.", "cpu", "cuda")
    mpi: bool = switch(False, "Train as one rank of mpiexec or srun. Needs the mpi extra.")
    deterministic: bool = switch(
        False, "The same seed and number of threads give the same bytes. Each thread holds a copy of the model."
    )

    def check(self) -> None:
        super().check()
        if self.deterministic and (self.mpi or self.device != "cpu"):
            other, adder = ("-mpi 1", "MPI") if self.mpi else (f"-device {self.device}", "a card")
            raise UsageError(f"-deterministic 1 cannot hold with {other}, since {adder} adds in any order; keep one")
        if self.mpi and self.device != "cpu":
            raise UsageError(f"-mpi 1 trains on CPUs, not on -device {self.device}; keep one")
