"""Sharing work among forked processes."""

import os
import signal
import time

import pytest

from w2v.errors import Error, UsageError
from w2v.system.processes import CAN_FORK, share_out

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="this system does not fork")


def test_each_item_is_done_once_in_another_process():
    done = list(share_out(lambda items: ((item, os.getpid()) for item in items), range(50), 3))
    assert sorted(item for item, _ in done) == list(range(50))
    assert os.getpid() not in {pid for _, pid in done}


def refuse():
    raise UsageError("no")


@pytest.mark.parametrize(
    ("fail", "error", "message"),
    [(refuse, UsageError, "no"), (lambda: os.kill(os.getpid(), signal.SIGKILL), Error, "was killed")],
)
def test_a_failure_in_one_process_ends_the_others(fail, error, message):
    with pytest.raises(error, match=message):
        list(share_out(lambda items: (item() for item in items), [lambda: time.sleep(1e6), fail], 2))
