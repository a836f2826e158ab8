"""What compiled kernels are built from: the compiler's flags and cache, vector operations, random numbers."""
