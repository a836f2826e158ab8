"""GloVe: vectors whose products fit the logarithms of co-occurrence counts."""
