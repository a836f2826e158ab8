"""The same kernels on other CPUs' terms, each in a process of its own."""

import os
import subprocess
import sys

import pytest

CHECKS = """
from tests.models.word2vec.test_kernel import compare_with_twin
from w2v.jit.simd import LANES
compare_with_twin(size=20, hs=1)
compare_with_twin(size=20, cbow=0, softmax=1)
print(LANES)
"""
# The lane count is read from the CPU's features once, on import. LLVM splits what is too wide for this one.
AS_IF_AVX512 = """
from unittest import mock
from numba.core.codegen import JITCPUCodegen
with mock.patch.object(JITCPUCodegen, "magic_tuple", lambda self: ("", "", "+avx512f")):
    import w2v.jit.simd
"""


@pytest.mark.parametrize(
    ("environment", "prelude", "lanes"),
    [({"NUMBA_CPU_NAME": "generic"}, "", 8), ({}, AS_IF_AVX512, 16)],
    ids=["generic", "16-lanes"],
)
def test_the_kernel_agrees_with_its_twin(request, tmp_path, environment, prelude, lanes):
    environment = {**os.environ, **environment, "W2V_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", prelude + CHECKS]
    done = subprocess.run(
        command, cwd=request.config.rootpath, env=environment, capture_output=True, text=True, check=False
    )
    assert done.stdout == f"{lanes}\n", done.stderr
