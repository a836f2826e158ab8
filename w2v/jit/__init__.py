"""The building blocks of compiled kernels: the compiler and its cache, vector operations and random numbers."""

from w2v.system import machine

machine.load_within_limit("numba")
