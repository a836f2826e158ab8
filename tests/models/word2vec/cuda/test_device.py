"""What is refused, and how."""

import sys

import pytest

import w2v
from tests.models.word2vec.cuda.emulator import CUDARuntimeError, EmulatedCupy
from w2v.errors import UsageError

WORDS = [range(20_000)]


def unread():
    """`w2v.train` looks at the first sentence to see what kind of corpus it has."""
    yield ["a", "b"]
    pytest.fail("the corpus was read")


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


def test_the_command_without_a_gpu_gives_one_line_that_names_the_extra(no_gpu, cli, tmp_path):
    messages = cli("train", "-", "-device", "cuda", "-output", "v", stdin="a b\n", status=1).stderr
    assert messages.count("\n") == 1
    assert "the gpu extra" in messages
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("missing", ["cupy", "cudaErrorInsufficientDriver", "cudaErrorNoDevice", "libnvrtc", "5.2"])
def test_what_is_missing_is_named_before_the_corpus_is_read(monkeypatch, missing):
    cupy = EmulatedCupy(capability=52 if missing == "5.2" else 90)
    if missing.startswith("cudaError"):
        cupy.cuda.runtime.getDeviceCount = failing(CUDARuntimeError(missing))
    if missing == "libnvrtc":
        cupy.cuda.nvrtc.getVersion = failing(RuntimeError("\n=====\nfailed to load libnvrtc.\nA page of advice"))
    monkeypatch.setitem(sys.modules, "cupy", None if missing == "cupy" else cupy)
    with pytest.raises(w2v.Error, match=f"the gpu extra .*{missing}.*-device cpu$"):
        w2v.train(unread(), device="cuda")


@pytest.mark.parametrize(("flags", "name"), [({"softmax": 1}, "-softmax"), ({"size": 1025}, "-size of up to 1,024")])
def test_an_option_that_the_gpu_cannot_do_is_refused_by_name(flags, name):
    with pytest.raises(UsageError, match=name):
        w2v.train(unread(), device="cuda", **flags)


def test_so_is_one_that_init_hands_down(tmp_path):
    w2v.train([range(5)], min_count=1, size=2, softmax=1, save_model=tmp_path / "old")
    with pytest.raises(UsageError, match="-softmax 0"):
        w2v.train(unread(), device="cuda", init=tmp_path / "old")


def test_a_model_too_large_for_the_gpu_is_refused_with_both_sizes(emulate):
    emulate(free_bytes=20_000_000)
    with pytest.raises(w2v.Error, match=r"20,000 words and size 128 needs 2\d MB on the GPU, which has 20 MB free"):
        w2v.train(WORDS, min_count=1, size=128, device="cuda")


@pytest.mark.parametrize(
    ("error", "remedy"), [(RuntimeError("no CUDA headers"), "the gpu extra"), (PermissionError(), "CUPY_CACHE_DIR")]
)
def test_a_failure_to_compile_has_a_remedy(emulate, error, remedy):
    emulate().RawModule = failing(error)
    with pytest.raises(w2v.Error, match=remedy):
        w2v.train([range(5)], min_count=1, size=2, device="cuda")


@pytest.mark.parametrize("call", ["deviceSynchronize", "memcpyAsync"])
def test_a_gpu_that_fails_ends_the_run_with_its_message(emulate, tmp_path, call):
    setattr(emulate().cuda.runtime, call, failing(CUDARuntimeError("cudaErrorECCUncorrectable")))
    with pytest.raises(w2v.Error, match="the GPU failed: cudaErrorECCUncorrectable"):
        w2v.train([range(5)], min_count=1, size=2, device="cuda", output=tmp_path / "v")
    assert not list(tmp_path.iterdir())
