"""Reading and writing scratch files from kernels, with this system's functions and with those for Windows."""

import ctypes
import runpy
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from w2v.corpus.scratch import ScratchArray
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.jit.files import read_at, write_at
from w2v.system import files, windows


@kernel
def move(file, source, target, buffer):
    read_at(file, source, buffer)
    write_at(file, target, buffer)


@pytest.fixture(params=["native", "windows"])
def array(request, tmp_path, monkeypatch):
    if request.param == "windows":
        with monkeypatch.context() as pretence:
            pretence.setattr(sys, "platform", "win32")
            for name in ("_winapi", "msvcrt"):
                pretence.setitem(sys.modules, name, SimpleNamespace())
            module = runpy.run_path(windows.__file__)

        def addresses():
            return [ctypes.cast(module[name], ctypes.c_void_p).value for name in ("c_pread", "c_pwrite")]

        monkeypatch.setattr(files, "c_functions", addresses)
    array = ScratchArray(np.int32, str(tmp_path))
    array.append(np.arange(6))
    return array


def test_a_kernel_reads_and_writes_at_a_position(array):
    move(array.opened, 4, 1, np.zeros(2, np.int32))
    assert array.read(0, 6).tolist() == [0, 4, 5, 3, 4, 5]


def test_a_file_that_is_cut_short_is_an_error(array):
    with pytest.raises(Error, match="scratch file"):
        move(array.opened, 5, 0, np.zeros(2, np.int32))


@pytest.mark.filterwarnings("error")
def test_a_write_that_fails_is_an_error(array, tmp_path):
    (tmp_path / "read-only").write_bytes(bytes(8))
    with open(tmp_path / "read-only", "rb") as file, pytest.raises(Error, match="scratch file"):
        move(array.opened._replace(descriptor=file.fileno()), 0, 0, np.zeros(2, np.int32))
