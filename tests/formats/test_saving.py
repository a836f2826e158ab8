import gzip
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.commands.main import _run
from w2v.formats.loading import read_model
from w2v.formats.saving import FORMATS
from w2v.settings.files import Saving
from w2v.settings.general import Decoding
from w2v.settings.suffixes import VECTOR_FORMATS

RELEASE = Path(__file__).parents[1] / "released" / "0.1.0+f17db9f"
VECTORS = w2v.Embeddings(["007", "</s>", '"é'], np.array([[1, 2], [3, 4], [0.5, -6]], np.float32))


def test_the_flag_offers_exactly_the_formats_that_can_be_written():
    assert set(Saving.flags()["format"].words) == set(FORMATS) - {"classes"}


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("v.vec", "text"),
        ("v", "text"),
        ("v.BIN", "binary"),
        ("v.bin.gz", "binary"),
        ("v.W2V.gz", "w2v"),
        ("v.model", "w2v"),
    ],
)
def test_the_suffix_decides_the_format(tmp_path, name, format):
    VECTORS.save(tmp_path / name)
    assert read_model(str(tmp_path / name), Decoding()).format == format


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


@pytest.mark.parametrize("format", VECTOR_FORMATS)
@pytest.mark.parametrize(("word", "value", "message"), [("a", np.nan, "NaN"), ("a\udcff", 1, "not valid Unicode")])
def test_a_refused_save_leaves_no_file(tmp_path, format, word, value, message):
    with pytest.raises(w2v.Error, match=message):
        w2v.Embeddings([word], np.full((1, 2), value)).save(tmp_path / "v", format)
    assert not list(tmp_path.iterdir())


def test_the_projector_gets_a_label_that_it_keeps_for_every_row(tmp_path, caplog):
    words = ["a\tb", "\xa0", "\ufeff\u3000", "", "a\nb", "c d"]
    w2v.Embeddings(words, np.ones((6, 2))).save(tmp_path / "v.tsv")
    assert (tmp_path / "v.metadata.tsv").read_text() == "a_b\nU+00A0\nU+FEFF U+3000\n(empty)\na_b\nc d\n"
    assert len((tmp_path / "v.tsv").read_text().splitlines()) == 6
    assert len(caplog.records) == 1


@pytest.fixture
def model(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("version-1.w2v"), tmp_path / "a.w2v"))


def test_a_model_saved_over_itself_is_the_same_file(model):
    before = model.read_bytes()
    w2v.load(model).save(model)
    assert model.read_bytes() == before


@pytest.mark.parametrize("format", VECTOR_FORMATS)
def test_a_save_says_so_if_it_drops_the_ngrams(tmp_path, caplog, format):
    w2v.train([["a", "b"]] * 5, size=2, maxn=3, bucket=10, sample=0).save(tmp_path / "out", format)
    assert ("gets no n-grams" in caplog.text) == (format not in ("native", "fasttext"))


def test_convert_keeps_a_model_whole_unless_it_changes_the_vectors(cli, model, tmp_path):
    assert "warning" not in cli("convert", model, "b.w2v").stderr
    assert (tmp_path / "b.w2v").read_bytes() == model.read_bytes()
    assert "gets no n-grams" in cli("convert", model, "c.w2v", "-max-vocab", 2, "-normalize", 1).stderr
    np.testing.assert_allclose(np.linalg.norm(w2v.load(tmp_path / "c.w2v").matrix, axis=1), [1, 1, 1], rtol=1e-6)


def test_a_cut_model_keeps_its_counts_and_says_that_it_loses_its_labels(tmp_path, capfd):
    assert _run(["convert", str(RELEASE / "classifier.bin"), str(tmp_path / "cut.w2v"), "-max-vocab", "3"]) == 0
    assert "no labels" in capfd.readouterr().err
    assert w2v.load(tmp_path / "cut.w2v").counts.tolist() == w2v.load(RELEASE / "classifier.bin").counts[:4].tolist()


@pytest.mark.parametrize("name", ["classifier.bin", "classifier.ftz", "fasttext.bin"])
def test_a_fasttext_model_stays_one(tmp_path, name):
    for _ in range(2):  # The second time, the outputs exist.
        assert _run(["convert", str(RELEASE / name), str(tmp_path / name)]) == 0
        w2v.load(RELEASE / name).save(tmp_path / "saved.bin")
    assert (tmp_path / name).read_bytes() == (tmp_path / "saved.bin").read_bytes() == (RELEASE / name).read_bytes()


def test_only_a_quantized_model_is_saved_as_ftz(tmp_path):
    with pytest.raises(w2v.Error, match="w2v quantize"):
        w2v.load(RELEASE / "classifier.bin").save(tmp_path / "k.ftz")


@pytest.mark.parametrize("old", ["negative.w2v", "classifier.bin", "lm.w2v"])
@pytest.mark.parametrize("format", [None, "text", "native", "fasttext"])
def test_plain_vectors_replace_no_model(tmp_path, old, format):
    path = shutil.copy(RELEASE / old, tmp_path)
    with pytest.raises(w2v.Error, match="holds less"):
        VECTORS.save(path, format)
    assert Path(path).read_bytes() == (RELEASE / old).read_bytes()


def test_plain_vectors_replace_plain_vectors_in_a_native_file(tmp_path):
    VECTORS.save(tmp_path / "v.w2v")
    w2v.Embeddings(["a"], np.ones((1, 2))).save(tmp_path / "v.w2v")
    assert w2v.load(tmp_path / "v.w2v").words == ["a"]


def test_info_counts_an_old_models_rare_words_and_no_copy_of_it_holds_them(tmp_path, capfd):
    assert _run(["info", str(RELEASE / "negative.w2v")]) == 0
    assert "rare_words\t1\n" in capfd.readouterr().out
    assert b"seldom" in (RELEASE / "negative.w2v").read_bytes()
    assert _run(["convert", str(RELEASE / "negative.w2v"), str(tmp_path / "m.w2v")]) == 0
    assert b"seldom" not in (tmp_path / "m.w2v").read_bytes() + pickle.dumps(w2v.load(RELEASE / "negative.w2v"))


def test_convert_finds_the_classes_that_training_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = ["train", str(RELEASE / "corpus.txt"), "-size", "8", "-iter", "30", "-sample", "0"]
    assert _run([*train, "-classes", "3", "-output", "trained.txt", "-save-model", "m.w2v"]) == 0
    assert _run(["convert", "m.w2v", "converted.txt", "-classes", "3"]) == 0
    lines = Path("converted.txt").read_text("utf-8")
    assert lines == Path("trained.txt").read_text("utf-8")
    assert {line.split()[1] for line in lines.splitlines()} == {"0", "1", "2"}
    assert _run(["convert", "m.w2v", "x", "-classes", "3", "-format", "npy"]) == 2
