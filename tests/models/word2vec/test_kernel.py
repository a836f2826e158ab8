import dataclasses

import numpy as np
import pytest

from tests.corpora import MODES, as_text, planted_groups, settings_and_corpus, windows_of
from tests.sgd.twin import Twin
from w2v.jit.rows import zero_rows
from w2v.jit.simd import LANES
from w2v.learner import train_chunks
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights
from w2v.models.word2vec.worker import batch_size
from w2v.sgd.hot_rows import Matrix
from w2v.sgd.targets import huffman_paths

TEXT = as_text(planted_groups(groups=1, members=30, lines=2, length=24)[0])
MATRICES = ("inputs", "outputs", "nodes")


def compare_with_twin(text=TEXT, alpha=2e-4, tolerance=0.01, **flags):
    """The kernel takes many targets in parts, and composes a word only once a window. A small rate hides that."""
    settings, corpus = settings_and_corpus(text, sample=0, alpha=alpha, **flags)
    weights, random = new_weights(settings, corpus.vocabulary), np.random.default_rng(1)
    views = [getattr(weights, name)[:, : weights.size] for name in MATRICES]
    for view in views:
        view[:] = random.normal(size=view.shape) * weights.size**-0.25
    before = [view.astype(np.float64) for view in views]
    paths = huffman_paths(corpus.vocabulary.counts)
    codes = [[divmod(code, 2) for code in path[1 : 1 + path[0]]] for path in paths] if settings.uses_tree else None
    parts = np.split(weights.parts.rows, weights.parts.offsets[1:-1])
    twin = Twin(*(each.copy() for each in before), parts, codes, settings.cbow, settings.softmax)

    learner = Word2Vec(settings, corpus, weights)
    examples = windows_of(learner, 0, 0)
    count = len(examples.bounds)
    rates = np.linspace(learner.rate(0, 0), learner.rate(0, 1), count, endpoint=False)
    twin.input_rates, twin.output_rates = (
        None if table is None else table[np.minimum(np.arange(len(parts)), len(table) - 1)]
        for table in (learner.tables.input_rates, learner.tables.output_rates)
    )
    twin.depth_rates = learner.tables.depth_rates
    keys = weights.keys[:, : 2 * settings.window]
    keys[:] = keys_before = random.normal(size=keys.shape).astype(np.float32)
    twin.keys = keys_before.astype(np.float64) if settings.attention else None
    loss = predictions = 0
    size = batch_size(settings, learner.tables, weights)
    for start in range(0, count, size):  # All examples of a batch are scored before any is updated.
        changes = []
        for number in range(start, min(start + size, count)):
            (center, first, stop), negatives = examples.bounds[number], examples.negatives[number]
            positions = np.array([position for position in range(first, stop) if position != center])
            context, columns = examples.words[positions], positions - center + settings.window - (positions > center)
            loss += twin.loss(context, examples.words[center], negatives, columns)
            predictions += 1 if settings.cbow else len(context)
            changes += twin.changes(context, examples.words[center], negatives, rates[start], columns=columns)
        twin.apply(changes)

    stats = train_chunks(learner.worker(1), 0, [0])
    assert stats.predictions == predictions > 0
    assert stats.loss == pytest.approx(loss, rel=tolerance / 5)
    for name, view, start in zip(MATRICES, views, before, strict=True):
        expected = getattr(twin, name)
        assert np.linalg.norm(view - expected) <= tolerance * np.linalg.norm(expected - start), name
        assert not getattr(weights, name)[:, weights.size :].any()
    if settings.attention:
        assert np.linalg.norm(keys - twin.keys) <= 5 * tolerance * np.linalg.norm(twin.keys - keys_before)


@pytest.mark.parametrize("size", [1, LANES - 1, LANES, LANES + 1, 2 * LANES, 100, 200])
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_agrees_with_the_twin(mode, size):
    compare_with_twin(size=size, **MODES[mode])


@pytest.mark.parametrize("size", [LANES - 1, LANES + 1])
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_agrees_with_the_twin_with_subwords(mode, size):
    compare_with_twin(size=size, alpha=1e-4, tolerance=0.02, minn=2, maxn=3, bucket=200, **MODES[mode])


@pytest.mark.parametrize("cbow", [0, 1])
@pytest.mark.parametrize(
    "flags",
    [{"negative": 1}, {"negative": 6}, {"negative": 40}, {"window": 1}, {"window": 30}, {"context": "line"}],
    ids=str,
)
def test_any_window_and_number_of_negatives_agrees_with_the_twin(cbow, flags):
    compare_with_twin(size=12, cbow=cbow, alpha=1e-4, **flags)


@pytest.mark.parametrize(
    "flags", [{}, {"negative": 8}, {"share_negatives": 0}, {"maxn": 3, "bucket": 200}, {"hs": 1}], ids=str
)
@pytest.mark.parametrize("cbow", [0, 1])
def test_a_preset_s_rate_for_each_row_agrees_with_the_twin(cbow, flags):
    compare_with_twin(size=12, cbow=cbow, preset="best", alpha=2e-5, tolerance=0.02, **flags)


@pytest.mark.parametrize(
    "flags",
    [{}, {"hs": 1}, {"softmax": 1}, {"window": 12}, {"context": "left"}, {"context": "right"}, {"maxn": 3}], ids=str,
)  # fmt: skip
def test_attention_agrees_with_the_twin(flags):
    compare_with_twin(size=12, attention=1, alpha=1e-4, tolerance=0.02, **flags)


@pytest.mark.parametrize("flags", [{}, {"hs": 1, "negative": 0}, {"attention": 1}, {"preset": "fast"}], ids=str)
def test_examples_in_batches_agree_with_the_twin(monkeypatch, flags):
    monkeypatch.setattr("w2v.models.word2vec.worker._WORDS_FOR_AN_EXAMPLE", 1)
    compare_with_twin(size=12, alpha=2e-5, tolerance=0.02, **flags)


@pytest.mark.parametrize("flags", [{}, {"hs": 1}, {"cbow": 0}, {"negative": 40}, {"maxn": 3, "bucket": 200}], ids=str)
def test_a_chunk_of_many_plans_agrees_with_the_twin(monkeypatch, flags):
    monkeypatch.setattr("w2v.models.word2vec.worker._WORDS_FOR_AN_EXAMPLE", 8)
    monkeypatch.setattr("w2v.models.word2vec.lookahead._PLANNED_TARGETS", 250)
    compare_with_twin(size=12, alpha=2e-5, tolerance=0.02, **flags)


@pytest.mark.parametrize("mode", MODES)
def test_with_no_repeated_word_the_agreement_is_exact_at_a_real_rate(mode):
    compare_with_twin(" ".join(map(str, range(40))), alpha=0.05, tolerance=1e-4, size=16, **MODES[mode])


@pytest.mark.parametrize("mode", MODES)
def test_private_copies_of_the_first_rows_change_nothing_for_a_lone_worker(monkeypatch, mode):
    def with_copies(shared, *_):
        copies, originals = (zero_rows(min(len(shared), 7), shared.shape[1]) for _ in range(2))
        return Matrix(shared, copies, originals, np.zeros(len(copies), np.float32), 1)

    monkeypatch.setattr("w2v.models.word2vec.learner.worker_matrix", with_copies)
    compare_with_twin(size=12, **MODES[mode])


def test_rows_beyond_two_to_the_31_elements_are_the_ones_trained():
    settings, corpus = settings_and_corpus("a b\n" * 20, size=16, sample=0)
    weights = new_weights(settings, corpus.vocabulary)
    rows = np.array([0, 2**27 + 1, 2**28 + 1], np.int32)  # Untouched pages of the 17 GB take no memory.
    try:
        huge = zero_rows(2**28 + 2, 16)
    except MemoryError:
        pytest.skip("this system does not overcommit memory")
    huge[rows] = weights.inputs
    far_parts = weights.parts._replace(rows=rows)
    far = dataclasses.replace(weights, inputs=huge, outputs=zero_rows(3, 16), parts=far_parts)
    for each in (weights, far):
        each.trainable_parts = each.parts._replace()
        train_chunks(Word2Vec(settings, corpus, each).worker(1), 0, [0])
    assert weights.outputs.any()
    np.testing.assert_array_equal(huge[rows], weights.inputs)
