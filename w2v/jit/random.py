"""Random numbers that are a function of a key and a counter (SplitMix64: Steele, Lea and Flood 2014).

No state passes from one draw to the next, so a draw depends on its position in the run and not on which thread
makes it, or when.
"""

import numpy as np

from w2v.jit.compiler import inlined


def stream_key(*path: int) -> np.uint64:
    """Return the key of an independent stream, such as that of (seed, epoch, purpose)."""
    key: np.uint64 = np.random.SeedSequence(path).generate_state(1, np.uint64)[0]
    return key


@inlined
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """Return draw number `counter` of a stream."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def next_bits(bits: np.uint64) -> np.uint64:
    """Return the next of a run of draws that starts from `random_bits`, by a linear congruential step."""
    return bits * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inlined
def below(bits: np.uint64, limit: int) -> np.int64:
    """Return a number from 0 to `limit` - 1, made from the high half of `bits`."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inlined
def low_half(bits: np.uint64) -> np.uint32:
    """Return the 32 bits that `below` does not use."""
    return np.uint32(bits & np.uint64(0xFFFFFFFF))
