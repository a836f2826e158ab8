"""What every command's outputs refuse: a suffix that stands for another format, and the place of a model."""

import shutil
from pathlib import Path

import pytest

from w2v.commands.main import _run

RELEASE = Path(__file__).parents[1] / "released" / "0.1.0+f17db9f"
WRITE_TEXT = [
    "tokenize corpus.txt -output", "phrase corpus.txt -output", "phrase corpus.txt -save-phrases",
    "vocab corpus.txt -output", "walks pairs.txt -output", "train corpus.txt -save-vocab",
    "train corpus.txt -output v.vec -save-vocab", "train corpus.txt -output v.vec -log", "info text.vec -output",
    "distance text.vec a -output", "compare text.vec text.vec -output", "recommend negative.w2v a -output",
    "predict classifier.bin corpus.txt -output", "perplexity lm.arpa corpus.txt -output",
]  # fmt: skip
WRITE_VECTORS = [
    "convert text.vec", "convert text.vec -classes 2", "vectors text.vec a -output",
    "vectors text.vec -sentences 1 -input corpus.txt -output", "train corpus.txt -binary 1 -output",
    "glove corpus.txt -format text -output",
]  # fmt: skip


def refused(line, output, capfd):
    words = [str(RELEASE / word) if (RELEASE / word).is_file() else word for word in line.split()]
    assert _run([*words, output]) == 2
    return capfd.readouterr().err


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line", WRITE_TEXT + WRITE_VECTORS)
@pytest.mark.parametrize("model", ["negative.w2v", "classifier.bin"])
def test_no_command_replaces_a_model_with_less(line, model, capfd):
    shutil.copy(RELEASE / model, "old")
    assert "holds less; name another file, or delete it first" in refused(line, "old", capfd)
    assert Path("old").read_bytes() == (RELEASE / model).read_bytes()


@pytest.mark.parametrize("line", WRITE_TEXT)
def test_text_is_refused_under_the_suffix_of_another_format(line, capfd, tmp_path):
    for suffix in (".w2v", ".bin", ".vec", ".npy", ".parquet", ".csv.gz"):
        assert "stands for" in refused(line, f"new{suffix}", capfd)
    assert not list(tmp_path.iterdir())
