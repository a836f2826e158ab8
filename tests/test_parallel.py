import threading

import pytest

from w2v.parallel import WorkerPool


def test_threads_work_at_once_and_results_keep_the_order_of_the_tasks():
    all_there = threading.Barrier(3, timeout=60)
    results = WorkerPool(3).map(lambda thread, task: (all_there.wait(), thread, task), range(6))
    assert [task for _, _, task in results] == list(range(6))
    assert sorted(thread for _, thread, _ in results) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_of_any_thread_reaches_the_caller(failing):
    both_there = threading.Barrier(2, timeout=60)
    with pytest.raises(ZeroDivisionError):
        WorkerPool(2).map(lambda thread, task: (both_there.wait(), 1 / (thread - failing)), range(2))
