"""Copies of a model that train apart and merge their changes: on the threads of one process, or on MPI's ranks."""
