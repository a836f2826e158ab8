"""train.cu with one warp, against the float64 twin."""

import numpy as np
import pytest

from tests.corpora import MODES, as_text, chunk_at, planted_groups, settings_and_corpus
from tests.sgd.twin import Twin
from w2v.learner import Progress
from w2v.models.word2vec.cuda.engine import prepare
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights

TEXT = as_text(planted_groups(groups=1, members=30, lines=2, length=20)[0])
LONG_LINE = as_text(planted_groups(groups=1, members=200, lines=1, length=45)[0])
GPU_MODES = [mode for mode in MODES if "softmax" not in mode]
SUBWORDS = {"minn": 2, "maxn": 3, "bucket": 200}


def splitmix(key, counter):
    bits = (key + counter * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def noise_word(table, bits):
    slot = (bits >> 32) * len(table) >> 32
    return slot if bits % 2**32 < table[slot, 0] else table[slot, 1]


def examples(learner, index):
    """(context, word, negatives, rate) for each prediction in a chunk, as the CPU reads that chunk."""
    chunk, sampler, settings = chunk_at(learner.chunking, 0, index), learner.tables.sampler, learner.settings
    key, offset = int(chunk.key), int(chunk.offset)
    kept = [i for i, word in enumerate(chunk.tokens) if splitmix(key, offset + i) % 2**32 <= sampler.keep[word]]
    words, own = chunk.tokens[kept], [center for center, i in enumerate(kept) if chunk.start <= i < chunk.stop]
    sentence = np.where(words > 0, np.cumsum(words == 0), -1)
    rates = np.linspace(learner.rate(0, index), learner.rate(0, index + 1), len(own), endpoint=False)
    for center, rate in zip(own, rates, strict=True):
        bits = splitmix(splitmix(~key, offset + chunk.start), center)
        reach = 1000 if settings.context == "line" else 1 + ((bits >> 32) * settings.window >> 32)
        low, high = center - reach * (settings.context != "right"), center + reach * (settings.context != "left")
        window = [i for i in np.flatnonzero(sentence == sentence[center]).tolist() if low <= i <= high and i != center]
        for first in range(0, len(window) * bool(words[center]), sampler.batch):
            draws = splitmix(bits, window[first] - center - (window[first] > center))
            negatives = [noise_word(sampler.noise, splitmix(draws, 1 + i)) for i in range(settings.negatives)]
            yield words[window[first : first + sampler.batch]], words[center], negatives, rate


def compare_with_twin(text=TEXT, tolerance=0.01, frozen=slice(0), paced=False, **flags):
    """The kernel updates in place tile by tile, and the twin all at once. At a small rate the two agree."""
    settings, corpus = settings_and_corpus(text, **{"sample": 0, "alpha": 1e-4, "size": 10, "iter": 1, **flags})
    weights, random = new_weights(settings, corpus.vocabulary), np.random.default_rng(1)
    matrices = (weights.inputs, weights.outputs, weights.nodes)
    for matrix in matrices:
        matrix[:, : weights.size] = random.normal(size=(len(matrix), weights.size)) * weights.size**-0.25
    if frozen.stop:
        weights.freeze(np.arange(len(weights.inputs)) < frozen.stop)
    factors = random.uniform(0.1, 3, len(corpus.vocabulary)).astype(np.float32) if paced else None
    learner = Word2Vec(settings, corpus, weights, rate_factors=factors)
    before, tables = [matrix.astype(np.float64) for matrix in matrices], learner.tables
    codes = [[divmod(code, 2) for code in path[1 : 1 + path[0]]] for path in tables.paths]
    parts = np.split(weights.parts.rows, weights.parts.offsets[1:-1])
    twin = Twin(*(each.copy() for each in before), parts, codes, settings.cbow, softmax=False, in_turn=False)
    if tables.input_rates is not None:
        words = np.arange(len(corpus.vocabulary))
        twin.input_rates, twin.output_rates = (
            each.take(words, mode="clip") for each in (tables.input_rates, tables.output_rates)
        )
        twin.depth_rates = tables.depth_rates
    loss = predictions = 0
    for index in range(learner.chunks):
        for context, word, negatives, rate in examples(learner, index):
            loss += twin.loss(context, word, negatives)
            predictions += 1 if settings.cbow else len(context)
            twin.update(context, word, negatives, rate)
            twin.inputs[frozen] = before[0][frozen]

    engine, progress = prepare(settings)(learner), Progress()
    assert engine.warps == 1
    engine.run(progress, lambda: True)
    engine.synchronize()
    assert progress.stats == (corpus.words, predictions, pytest.approx(loss, rel=tolerance / 5))
    assert predictions > 0
    for matrix, expected, start in zip(matrices, (twin.inputs, twin.outputs, twin.nodes), before, strict=True):
        assert np.linalg.norm(matrix - expected) <= tolerance * np.linalg.norm(expected - start)
        assert not matrix[:, weights.size :].any()
    np.testing.assert_array_equal(weights.inputs[frozen], before[0][frozen])


@pytest.mark.parametrize("flags", [{"size": 1}, {"size": 100}, {"tolerance": 0.02, **SUBWORDS}], ids=str)
@pytest.mark.parametrize("mode", GPU_MODES)
def test_every_mode_agrees_with_the_twin(gpu, mode, flags):
    compare_with_twin(**MODES[mode], **flags)


@pytest.mark.parametrize(
    "flags", [{"paced": True}, {"paced": True, **SUBWORDS}, {"preset": "fast", "vectors": "input"}], ids=str
)
@pytest.mark.parametrize("mode", GPU_MODES)
def test_rows_with_rates_of_their_own_agree_with_the_twin(gpu, mode, flags):
    compare_with_twin(**MODES[mode], **flags, tolerance=0.02)


@pytest.mark.parametrize("cbow", [0, 1])
def test_with_one_tile_and_no_repeated_word_the_agreement_is_exact_at_a_real_rate(gpu, cbow):
    """With its </s> the text is two equal spans, so the rate falls as evenly as the twin's."""
    compare_with_twin(" ".join(map(str, range(39))), alpha=0.05, tolerance=1e-4, size=16, cbow=cbow)


@pytest.mark.parametrize("cbow", [0, 1])
@pytest.mark.parametrize(
    "flags",
    [{"negative": 1}, {"negative": 6}, {"negative": 20}, {"window": 1}, {"context": "left"}, {"context": "right"}],
    ids=str,
)
def test_any_window_and_number_of_negatives_agrees_with_the_twin(gpu, cbow, flags):
    compare_with_twin(cbow=cbow, **flags)


@pytest.mark.parametrize("flags", [{}, {"maxn": 1, "minn": 1, "bucket": 10**6}], ids=["plain", "subwords"])
@pytest.mark.parametrize("cbow", [0, 1])
def test_a_window_of_more_words_than_lanes_agrees_with_the_twin(gpu, cbow, flags):
    alpha = 1e-4 if cbow else 2e-5  # Skip-gram takes 44 times the steps.
    compare_with_twin(LONG_LINE, cbow=cbow, context="line", negative=1, alpha=alpha, tolerance=0.02, **flags)


def test_a_word_of_more_ngrams_than_lanes_agrees_with_the_twin(gpu):
    compare_with_twin(TEXT.replace("a", "a" + "xyz" * 4), tolerance=0.02, minn=1, maxn=4)


@pytest.mark.parametrize("cbow", [0, 1])
def test_frozen_rows_stay_and_the_others_agree_with_the_twin(gpu, cbow):
    compare_with_twin(cbow=cbow, frozen=slice(10))


@pytest.mark.parametrize("line", [7, 700])
def test_subsampled_windows_reach_across_chunks_and_not_across_sentences(gpu, line):
    text = as_text(planted_groups(groups=1, members=30, lines=700 // line, length=line)[0])
    compare_with_twin(text, sample=0.004, negative=1, window=3)


@pytest.mark.parametrize(("size", "capability", "flags"), [(301, 75, SUBWORDS), (1024, 90, {})], ids=str)
@pytest.mark.parametrize("cbow", [0, 1])
def test_long_rows_and_older_gpus_agree_with_the_twin(gpu, cbow, size, capability, flags):
    if gpu:
        gpu.capability = capability
    compare_with_twin(size=size, cbow=cbow, hs=1, negative=2, window=2, alpha=5e-5, tolerance=0.02, **flags)
