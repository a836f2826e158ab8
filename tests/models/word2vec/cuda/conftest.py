import functools
import shutil
import sys
from pathlib import Path

import pytest

from tests.models.word2vec.cuda.emulator import EmulatedCupy
from w2v.errors import Error
from w2v.models.word2vec.cuda.device import Device


def pytest_collection_modifyitems(items):
    """Give each test here a time limit. A call that hangs in the driver hears no signal, so a thread keeps it."""
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.timeout(300, method="thread"))


@functools.cache
def has_gpu():
    try:
        Device()
    except Error:
        return False
    return True


@pytest.fixture
def real():
    if not has_gpu():
        pytest.skip("there is no GPU")


@pytest.fixture
def no_gpu():
    if has_gpu():
        pytest.skip("there is a GPU")


@pytest.fixture
def emulate(monkeypatch):
    """Call it to put an emulated GPU with these properties in CuPy's place."""
    if sys.platform != "linux" or not shutil.which("g++"):
        pytest.skip("the emulator needs Linux and g++")

    def install(**properties):
        monkeypatch.setitem(sys.modules, "cupy", EmulatedCupy(**properties))
        return sys.modules["cupy"]

    return install


@pytest.fixture(params=["emulated", "real"])
def gpu(request):
    """Runs a test on both. The emulated one is returned."""
    return request.getfixturevalue("real") if request.param == "real" else request.getfixturevalue("emulate")()
