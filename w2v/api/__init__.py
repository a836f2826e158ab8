"""The public Python names. Training has a module of its own, so that loading vectors does not import Numba."""
