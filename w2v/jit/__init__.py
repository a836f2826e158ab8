"""What compiled kernels are built from: the compiler's flags and cache, vector operations, random numbers."""

from w2v.system import machine

machine.load_within_limit("numba")
