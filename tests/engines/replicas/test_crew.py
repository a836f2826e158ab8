import threading

import pytest

from w2v.engines.replicas.crew import Crew


def test_members_work_at_once_and_results_keep_the_order_of_the_tasks():
    all_there = threading.Barrier(3, timeout=60)
    results = Crew(3).map(lambda member, task: (all_there.wait(), member, task), range(6))
    assert [task for _, _, task in results] == list(range(6))
    assert sorted(member for _, member, _ in results) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_of_any_member_reaches_the_caller(failing):
    both_there = threading.Barrier(2, timeout=60)
    with pytest.raises(ZeroDivisionError):
        Crew(2).map(lambda member, task: (both_there.wait(), 1 / (member - failing)), range(2))
