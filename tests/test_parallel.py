import threading

import pytest

from w2v.parallel import WorkerPool, ordered_map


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


@pytest.mark.parametrize("in_turn", [False, True])
def test_an_ordered_map_keeps_the_order_and_takes_only_a_few_items_ahead(in_turn):
    items = iter(range(100))
    for number, result in enumerate(ordered_map(str, items, 4, in_turn)):
        assert result == str(number)
        assert items.__length_hint__() >= 100 - number - 5


@pytest.mark.parametrize("stage", range(3))
def test_a_failure_in_any_stage_of_a_pipeline_reaches_the_caller(stage):
    def step(own):
        return lambda item: item // (own != stage or item != 20)

    results = ordered_map(step(2), ordered_map(step(1), map(step(0), range(100)), 4), 4, in_turn=True)
    with pytest.raises(ZeroDivisionError):
        list(results)
