import resource

import numpy as np
import pytest

import w2v
from tests.corpora import as_text
from tests.naive_counts import random_sentences

TEXT = as_text(random_sentences(300, 1000))


@pytest.mark.parametrize("command", ["glove", "lsa"])
def test_one_command_goes_from_text_to_vectors_and_a_model(cli, tmp_path, command):
    (tmp_path / "corpus.txt").write_text(TEXT)
    assert cli(command, "corpus.txt", "-size", 8, "-save-model", "model").stdout == ""
    vectors, model = w2v.load(tmp_path / f"corpus.{command}.vec"), w2v.load(tmp_path / "model")
    assert vectors.words == model.words and vectors.words[:2] == ["</s>", "w0"]
    assert vectors.matrix.shape[1] == 8 and vectors["w0"].any()
    np.testing.assert_allclose(vectors.matrix, model.matrix, atol=1e-6)


def test_counts_that_fill_the_scratch_disk_are_reported_with_the_folder(cli, tmp_path):
    def room_for_the_tokens_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    flags = ("-memory", 0.0001, "-temp-dir", tmp_path, "-output", "out", "-size", 8, "-window", 1000)
    done = cli("glove", "-", *flags, stdin=TEXT.replace("\n", " "), status=1, preexec_fn=room_for_the_tokens_only)
    assert "Counting pairs" in done.stderr and f"scratch file in {tmp_path}" in done.stderr
    assert "-temp-dir" in done.stderr and not list(tmp_path.iterdir())
