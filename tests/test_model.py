import json

import numpy as np
import pytest

import w2v
from w2v.formats.loading import read_model
from w2v.formats.model_file import write_model
from w2v.model import Model
from w2v.settings.general import Decoding

BIGRAMS = Model(["a", "b"], np.array([3, 1]), {"model": "bigrams"}, {"table": np.array([[2, 1], [1, 0]])})


def write(path, model):
    with open(path, "wb") as stream:
        write_model(stream, model)


def test_a_model_without_vectors_is_saved_described_and_copied(tmp_path, cli):
    write(tmp_path / "m", BIGRAMS)
    cli("convert", "m", "copy.w2v")
    loaded = read_model(str(tmp_path / "copy.w2v"), Decoding())
    assert (loaded.kind, loaded.words, loaded.has_vectors) == ("bigrams", ["a", "b"], False)
    np.testing.assert_equal(dict(loaded.arrays), BIGRAMS.arrays)
    described = json.loads(cli("info", "m", "-json", 1).stdout)
    assert described == {"format": "w2v", "words": 2, "settings": {"model": "bigrams"}}


@pytest.mark.parametrize("command", ["distance m a", "convert m v.vec", "convert m v.npy", "train c -init m"])
def test_a_model_without_vectors_is_refused_where_they_are_needed(tmp_path, cli, command):
    write(tmp_path / "m", BIGRAMS)
    (tmp_path / "c").write_text("a b\n")
    assert "m has no word vectors" in cli(*command.split(), status=1).stderr


def test_a_kind_that_has_vectors_is_refused_without_them(tmp_path):
    write(tmp_path / "m", Model(BIGRAMS.words, BIGRAMS.counts, {"model": "glove"}, BIGRAMS.arrays))
    with pytest.raises(w2v.Error, match="has no word vectors"):
        w2v.load(tmp_path / "m")


@pytest.mark.parametrize("name", ["v.bin", "v.w2v"])
def test_a_replaced_matrix_is_the_one_that_is_saved(tmp_path, name):
    trained = w2v.train([["hello", "world"]] * 5, size=4, sample=0)
    trained.matrix = 2 * trained.matrix
    trained.save(tmp_path / name)
    assert np.array_equal(w2v.load(tmp_path / name).matrix, trained.matrix)
