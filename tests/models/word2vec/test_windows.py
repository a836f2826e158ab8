from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpora import settings_and_corpus, windows_of
from w2v.jit.compiler import kernel
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights
from w2v.sgd.sampling import alias_table, draw_many

COUNTS = {"a": 40_000, "b": 8000, "c": 1500, "d": 500}
SKEWED = " ".join(np.random.default_rng(0).permutation([word for word, n in COUNTS.items() for _ in range(n)]))


@kernel
def draw(table, key, words, uses):
    draw_many(table, key, words, uses)


def epoch(text, number=0, **flags):
    """(center, context, negatives) of every example, as words."""
    settings, corpus = settings_and_corpus(text, size=1, **{"sample": 0, **flags})
    learner, names = Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)), corpus.vocabulary.words
    examples = []
    for index in range(learner.chunks):
        room = windows_of(learner, number, index)
        words = [names[word] for word in room.words]
        for (center, first, stop), noise in zip(room.bounds.tolist(), room.negatives.tolist(), strict=True):
            context = [words[position] for position in range(first, stop) if position != center]
            examples.append((words[center], context, [names[word] for word in noise]))
    return examples


def numbered(*lengths):
    """Lines of distinct words, each of which is its own position."""
    starts = np.cumsum([0, *lengths])
    return [list(range(start, start + length)) for start, length in zip(starts, lengths, strict=False)]


def text_of(lines):
    return "\n".join(" ".join(map(str, line)) for line in lines)


def test_subsampling_keeps_the_c_tools_share():
    kept = Counter(center for center, _, _ in epoch(SKEWED, sample=0.01))
    for word, count in COUNTS.items():
        ratio = 0.01 * sum(COUNTS.values()) / count
        assert kept[word] == pytest.approx(count * min(1, ratio**0.5 + ratio), rel=0.05)
    assert kept["d"] == COUNTS["d"]


@pytest.mark.parametrize("exponent", [0.75, 0, -0.5])
def test_noise_follows_the_counts_to_the_exponent_and_is_never_the_sentence_end(exponent):
    drawn = Counter(word for _, _, noise in epoch(SKEWED, ns_exponent=exponent) for word in noise)
    total = sum(count**exponent for count in COUNTS.values())
    expected = {word: drawn.total() * count**exponent / total for word, count in COUNTS.items()}
    assert drawn == pytest.approx(expected, rel=0.04)


@given(st.lists(st.integers(0, 3) | st.integers(0, 10**9), min_size=1, max_size=50).filter(any))
def test_an_alias_table_holds_exactly_its_probabilities(weights):
    probabilities = np.array(weights) / sum(weights)
    thresholds, others = alias_table(probabilities).T
    own = thresholds / 2**32
    np.testing.assert_allclose((own + np.bincount(others, 1 - own, len(own))) / len(own), probabilities, atol=1e-8)


def test_the_reach_is_uniform_and_the_same_on_both_sides_also_across_chunks():
    reaches = Counter()
    for center, context, _ in epoch(text_of(numbered(8000)), window=4):
        if 4 <= int(center) < 7996:
            reach = len(context) // 2
            assert [int(word) - int(center) for word in context] == [*range(-reach, 0), *range(1, reach + 1)]
            reaches[reach] += 1
    assert reaches == pytest.approx(dict.fromkeys(range(1, 5), 2000), rel=0.08)


def test_chunks_agree_on_which_words_subsampling_drops():
    pairs = {
        (center, word)
        for center, context, _ in epoch(text_of(numbered(3000)), window=1, sample=2e-5)
        for word in context
    }
    assert 1000 < len(pairs) < 3000
    assert pairs == {(word, center) for center, word in pairs}


@pytest.mark.parametrize("flags", [{}, {"cbow": 0}, {"cbow": 0, "share_negatives": 0}], ids=str)
def test_context_line_pairs_every_word_with_every_other_of_its_line_once(flags):
    lines = numbered(1, 2, 300, 17, 18, 1, 33)
    pairs = [
        (int(center), int(word))
        for center, context, _ in epoch(text_of(lines), context="line", **flags)
        for word in context
    ]
    assert sorted(pairs) == [(a, b) for line in lines for a in line for b in line if a != b]


@pytest.mark.parametrize(("side", "sign"), [("left", -1), ("right", 1)])
def test_one_sided_windows_look_one_way_and_stay_in_their_line(side, sign):
    examples = epoch(text_of(numbered(*[10] * 100)), context=side, window=3)
    assert {int(word) - int(center) for center, context, _ in examples for word in context} == {
        sign,
        2 * sign,
        3 * sign,
    }
    assert all(int(word) // 10 == int(center) // 10 for center, context, _ in examples for word in context)


def test_unshared_negatives_are_drawn_for_each_pair():
    examples = epoch(text_of(numbered(200)), cbow=0, share_negatives=0)
    assert {len(context) for _, context, _ in examples} == {1}
    assert len({tuple(noise) for _, _, noise in examples}) == len(examples)


@pytest.mark.parametrize("negative", [1, 4, 5, 25])
def test_a_draw_serves_four_examples_that_are_far_apart(negative):
    table, drawn = alias_table(np.full(10**6, 1e-6)), np.zeros((1000, negative), np.int32)
    draw(table, np.uint64(1), drawn, 4)
    users = defaultdict(list)
    for (example, _), word in np.ndenumerate(drawn):
        users[word].append(example)
    assert np.mean([len(users[word]) == 4 for word in drawn[200:800].flat]) > 0.97  # A few are drawn twice by chance.
    assert np.mean(np.concatenate([np.diff(examples) for examples in users.values()]) >= 32) > 0.99


def test_each_epoch_and_seed_has_its_own_draws_and_order():
    text = text_of(numbered(2000))
    assert epoch(text) == epoch(text)
    for other in (epoch(text, 1), epoch(text, seed=2)):
        assert [example[0] for example in other] != [example[0] for example in epoch(text)]
        assert sorted(other) != sorted(epoch(text))
