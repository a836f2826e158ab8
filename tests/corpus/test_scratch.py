import tracemalloc

import numpy as np

from w2v.corpus.scratch import SpillList


def test_arrays_come_back_as_they_went_in_and_only_the_capacity_is_kept_in_memory():
    arrays, lengths = SpillList(np.int64, 1_000_000, None), [50_000, 0, 50_000, 50_000, 7, 90_000, 0, 90_000]
    tracemalloc.start()
    for number, length in enumerate(lengths):
        arrays.append((np.arange(200_000) + number)[:length])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 800_000 <= held <= 1_000_000
    assert len(arrays) == len(lengths)
    for number, length in enumerate(lengths):
        assert np.array_equal(arrays[number], np.arange(length) + number)
