import numpy as np
import pytest

from tests.corpora import planted_groups, share_in_own_group
from tests.naive_counts import ppmi, random_sentences, tfidf
from w2v.errors import Error, UsageError
from w2v.models.lsa.flags import LsaSettings
from w2v.models.lsa.run import train_lsa
from w2v.training.job import VectorJob

FEW_WORDS, MANY_WORDS = random_sentences(40, 200), random_sentences(600, 900)
"""One for the dense solver, and one for Lanczos."""
BOTH_SOLVERS = pytest.mark.parametrize("sentences", [FEW_WORDS, MANY_WORDS], ids=["dense", "lanczos"])
BOTH_MATRICES = pytest.mark.parametrize("matrix", ["ppmi", "tfidf"])


def lsa(sentences, **flags):
    settings = LsaSettings.parse({"size": 6, "min_count": 1, "threads": 1, **flags})
    with VectorJob(settings, [], None, sentences) as job:
        return train_lsa(settings, job)


def assert_factorises(model, dense):
    left, values, right = np.linalg.svd(dense, full_matrices=False)
    size = model.vectors.shape[1]
    scale = np.sqrt(values[:size]) * np.sign((left[:, :size] * model.arrays["inputs"]).sum(axis=0))
    np.testing.assert_allclose(model.arrays["singular_values"], values[:size], rtol=1e-5)
    np.testing.assert_allclose(model.arrays["inputs"], left[:, :size] * scale, atol=1e-3)
    if "outputs" in model.arrays:
        np.testing.assert_allclose(model.arrays["outputs"], right[:size].T * scale, atol=1e-3)


@BOTH_SOLVERS
def test_ppmi_vectors_of_words_and_contexts_agree_with_a_dense_svd(sentences):
    model = lsa(sentences, window=3, vectors="sum", threads=2)
    assert_factorises(model, ppmi(sentences, model.words, 3))
    np.testing.assert_array_equal(model.vectors, model.arrays["inputs"] + model.arrays["outputs"])


@BOTH_SOLVERS
def test_tfidf_vectors_agree_with_a_dense_svd(sentences):
    model = lsa(sentences, matrix="tfidf")
    assert_factorises(model, tfidf(sentences, model.words))


def test_lanczos_finds_many_close_values_with_a_matrix_that_threads_read_from_a_file(monkeypatch):
    monkeypatch.setattr("w2v.models.lsa.product._MIN_SLICE", 100)
    model = lsa(MANY_WORDS, size=150, threads=2, memory=0.0001)
    assert len(model.words) > 500
    assert_factorises(model, ppmi(MANY_WORDS, model.words, 5))


def test_a_line_may_span_several_blocks_of_tokens(monkeypatch):
    monkeypatch.setattr("w2v.corpus.corpus._BLOCK_TOKENS", 5)
    model = lsa(FEW_WORDS[:30], matrix="tfidf")
    assert_factorises(model, tfidf(FEW_WORDS[:30], model.words))


def test_lanczos_finds_every_copy_of_a_repeated_singular_value():
    sentences = [[f"{copy}{word}" for word in sentence] for copy in "abcdefghijklmn" for sentence in FEW_WORDS[:80]]
    model = lsa(sentences, size=20)
    values = np.linalg.svd(ppmi(sentences, model.words, 5), compute_uv=False)
    assert len(model.words) > 500
    np.testing.assert_allclose(model.arrays["singular_values"], values[:20], rtol=1e-5)
    np.testing.assert_array_equal(model.vectors, lsa(sentences, size=20).vectors)


@BOTH_MATRICES
def test_planted_groups_are_recovered(matrix):
    sentences, groups = planted_groups()
    model = lsa(sentences, size=5, matrix=matrix)
    assert share_in_own_group(model.words, model.vectors, groups) == 1


@BOTH_MATRICES
def test_memory_changes_nothing_and_the_seed_only_rounding(matrix):
    vectors = lsa(MANY_WORDS, matrix=matrix).vectors
    np.testing.assert_array_equal(vectors, lsa(MANY_WORDS, matrix=matrix, memory=0.00001).vectors)
    np.testing.assert_allclose(vectors, lsa(MANY_WORDS, matrix=matrix, seed=2).vectors, atol=1e-3)


@BOTH_SOLVERS
def test_a_word_with_no_context_gets_zeros_but_the_sentence_end_has_a_length(sentences):
    model = lsa([["alone"], *sentences, ["alone"]])
    assert not model.vectors[model.words.index("alone")].any()
    assert 0 < np.linalg.norm(model.vectors[0].round(6)) < 1e-5


@pytest.mark.parametrize(
    ("sentences", "flags", "rank"),
    [
        ([["a", "b"], ["c", "d"]], {"size": 100}, "4"),
        (random_sentences(2000, 3, longest=900) * 10, {"matrix": "tfidf"}, "3"),
        ([[f"{line}-{word}" for word in range(30)] for line in range(20)] * 2, {"matrix": "tfidf", "size": 30}, "20"),
        (MANY_WORDS[:300], {"matrix": "tfidf", "size": 301}, "at most 300"),
    ],
)
def test_a_size_above_the_rank_is_refused_with_the_rank(sentences, flags, rank):
    with pytest.raises(Error, match=f"above the rank of the .* matrix, which is {rank};"):
        lsa(sentences, **flags)


def test_a_size_equal_to_the_rank_works():
    assert np.linalg.matrix_rank(lsa([["a", "b"], ["c", "d"]], size=4).vectors) == 4


@pytest.mark.parametrize(
    ("sentences", "matrix", "message"),
    [(["abc"], "tfidf", "every word is in every line"), (["aaa"], "ppmi", "than chance"), ("ab", "ppmi", "no pair")],
)
def test_a_corpus_that_tells_nothing_is_refused(sentences, matrix, message):
    with pytest.raises(Error, match=message):
        lsa(map(list, sentences), matrix=matrix, size=1)


@pytest.mark.parametrize("flag", [{"window": 3}, {"vectors": "sum"}])
def test_tfidf_refuses_the_flags_of_contexts(flag):
    with pytest.raises(UsageError, match="-matrix tfidf"):
        LsaSettings.parse({"matrix": "tfidf", **flag})
