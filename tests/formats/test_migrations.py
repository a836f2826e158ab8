import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import w2v
from tests.released.changes import unknown_word
from w2v.formats.loading import read_model
from w2v.formats.model_file import write_model
from w2v.settings.general import Decoding

PICKLE = Path(__file__).with_name("released-0.1.0.pickle")
"""Plain, trained and fastText vectors, pickled by 0.1.0 after queries had filled their caches. It never changes."""
HELP = unknown_word([-0.006728, 0.040864, -0.016892, 0.061229], trained=7, ngrams=9)


def test_a_pickle_of_the_first_release_opens_whole_in_a_new_process(tmp_path):
    again = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    done = subprocess.run([sys.executable, "-c", again], input=PICKLE.read_bytes(), capture_output=True, check=True)
    assert b"w2v." not in done.stdout
    for pickled in (PICKLE.read_bytes(), done.stdout):
        plain, *models = pickle.loads(pickled)
        assert [word for word, _ in plain.nearest("hello")] == ["world", "again"]
        for model in models:
            assert type(model) is w2v.Embeddings
            assert [word for word, _ in model.nearest("help")] == ["hello", "again", "world"]
            model.save(tmp_path / "m.w2v")
            np.testing.assert_allclose(w2v.load(tmp_path / "m.w2v")["help"], HELP, atol=1e-6)


@pytest.mark.parametrize("flag", [{"attention": 1}, {"preset": "fast"}])
def test_a_checkpoint_from_before_a_flag_existed_is_refused_with_that_flag_on(tmp_path, flag):
    folder = shutil.copytree(Path(__file__).parents[1] / "released" / "0.1.0", tmp_path / "release")
    saved = read_model(str(folder / "word2vec.checkpoint"), Decoding())
    with open(folder / "cbow.checkpoint", "wb") as stream:
        write_model(stream, replace(saved, settings={"model": "word2vec", "iter": 2}))
    with pytest.raises(w2v.Error, match=f"was made with -{next(iter(flag))}"):
        w2v.train(folder / "corpus.txt", iter=2, checkpoint=folder / "cbow.checkpoint", **flag)
