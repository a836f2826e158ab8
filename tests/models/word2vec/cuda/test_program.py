"""The CUDA source before real tools, wherever they are installed."""

import shutil
import subprocess
import sys

import pytest

from tests.corpora import as_text, planted_groups
from w2v.models.word2vec.cuda import program


def tool(name):
    return shutil.which(name) or pytest.skip(f"there is no {name}")


@pytest.mark.parametrize(
    ("architecture", "composes", "paced"), [(90, False, False), (90, False, True), (75, True, True)]
)
def test_the_source_compiles_without_a_warning(tmp_path, architecture, composes, paced):
    nvcc = tool("nvcc")
    if f"sm_{architecture}" not in subprocess.check_output([nvcc, "--list-gpu-code"], text=True).split():
        pytest.skip("this nvcc does not know the architecture")
    (tmp_path / "train.cu").write_text(program.source())
    flags = ["-cubin", f"-arch=sm_{architecture}", "-Werror=all-warnings", *program.options(100, 5, composes, paced)]
    done = subprocess.run([nvcc, *flags, "train.cu"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("check", ["memcheck", "initcheck", "synccheck"])
@pytest.mark.parametrize("flags", ["-cbow 1 -size 101", "-cbow 0 -preset fast -hs 1 -maxn 4 -size 300 -window 40"])
def test_compute_sanitizer_finds_nothing(real, tmp_path, check, flags):
    (tmp_path / "c.txt").write_text(as_text(planted_groups(lines=12, length=50)[0]))
    sanitizer = [tool("compute-sanitizer"), "--tool", check, "--error-exitcode", "9", "--report-api-errors", "no"]
    train = [sys.executable, "-m", "w2v", "train", "c.txt", "-device", "cuda", "-sample", "0.03", "-min-count", "1"]
    done = subprocess.run(
        [*sanitizer, *train, *flags.split(), "-iter", "1"], cwd=tmp_path, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "ERROR SUMMARY: 0 errors" in done.stdout
