"""The building blocks of compiled kernels: the compiler and its cache, vector operations and random numbers."""
