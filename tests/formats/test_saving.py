import gzip

import numpy as np
import pytest

import w2v
from w2v.formats.loading import read_vector_file
from w2v.formats.saving import FORMATS
from w2v.settings.general import Decoding
from w2v.settings.queries import Saving

VECTORS = w2v.Embeddings(["007", "</s>", '"é'], np.array([[1, 2], [3, 4], [0.5, -6]], np.float32))


def test_the_flag_offers_exactly_the_formats_that_can_be_written():
    assert set(Saving.flags()["format"].words) == set(FORMATS)


@pytest.mark.parametrize(
    ("name", "format"), [("v.vec", "text"), ("v", "text"), ("v.BIN", "binary"), ("v.bin.gz", "binary")]
)
def test_the_suffix_decides_the_format(tmp_path, name, format):
    VECTORS.save(tmp_path / name)
    assert read_vector_file(str(tmp_path / name), Decoding()).format == format


def test_npy_has_its_words_beside_it_and_no_sentence_end(tmp_path):
    VECTORS.save(tmp_path / "v.1.npy")
    matrix = np.load(tmp_path / "v.1.npy")
    assert (matrix.dtype, matrix.tolist()) == (np.float32, [[1, 2], [0.5, -6]])
    assert (tmp_path / "v.1.words.txt").read_bytes() == '007\n"é\n'.encode()


def test_projector_files_have_tabs_no_header_and_no_sentence_end(tmp_path):
    VECTORS.save(tmp_path / "v.tsv.gz")
    assert gzip.decompress((tmp_path / "v.tsv.gz").read_bytes()) == b"1.000000\t2.000000\n0.500000\t-6.000000\n"
    assert gzip.decompress((tmp_path / "v.metadata.tsv.gz").read_bytes()) == '007\n"é\n'.encode()


def test_a_format_of_two_files_cannot_go_to_stdout():
    with pytest.raises(w2v.Error, match="second file"):
        VECTORS.save("-", "npy")


def test_a_refused_save_leaves_no_file(tmp_path):
    with pytest.raises(w2v.Error, match="cannot hold"):
        w2v.Embeddings(["a\tb"], np.ones((1, 2))).save(tmp_path / "v.tsv")
    assert not list(tmp_path.iterdir())
