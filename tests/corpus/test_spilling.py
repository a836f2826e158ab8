import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from w2v.corpus.spilling import Budget, SpillList
from w2v.settings.general import Memory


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


@pytest.mark.parametrize("capacity", [0, 300, 10_000])
def test_parts_that_threads_store_are_joined_from_memory_and_from_the_file(capacity):
    arrays, blocks = SpillList(np.int32, capacity, None), np.arange(400, dtype=np.int32).reshape(20, 20)
    with ThreadPoolExecutor(4) as pool:
        for places in pool.map(lambda block: arrays.store(block, [3, 3, 10]), blocks):
            arrays.extend(places)
    parts, numbers = [part for block in blocks for part in np.split(block, [3, 3, 10])], np.arange(79, 0, -3)
    whole, ends = arrays.joined(numbers)
    assert [part.tolist() for part in np.split(whole, ends[:-1])] == [parts[number].tolist() for number in numbers]


def test_all_threads_count_unless_memory_is_limited_which_the_run_then_says(monkeypatch, caplog):
    monkeypatch.setattr(Memory, "workers", 64)
    monkeypatch.setattr("w2v.system.machine.memory_bytes", lambda: 16 * 10**9)
    caplog.set_level("INFO", "w2v")
    assert (Budget.of(Memory.parse({})).threads, caplog.text) == (64, "")
    assert Budget.of(Memory.parse({"memory": 2})).threads == 16
    assert "Counting on 16 of 64 threads, since all would need 7.7 GB" in caplog.text
