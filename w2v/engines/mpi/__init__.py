"""One run on the ranks of an MPI job. Rank 0 does all that a single process does, and the others work for it."""
