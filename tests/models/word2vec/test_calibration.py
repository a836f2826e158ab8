from collections import Counter

import numpy as np
import pytest

import w2v
from tests.corpora import as_text, planted_groups, settings_and_corpus
from w2v.api.embeddings import model_of
from w2v.models.word2vec.calibration import hold_out
from w2v.models.word2vec.recommending import Recommender


def shop(baskets, seed):
    """Baskets from 300 items in 30 aisles, with a few best sellers, and a partner that follows every tenth item."""
    random, weights = np.random.default_rng(seed), 1 / np.arange(1, 301)
    lines = []
    for aisle in random.integers(30, size=baskets):
        items = {*random.choice(300, random.integers(1, 5), p=weights / weights.sum())}
        items |= {*(aisle + 30 * random.integers(10, size=random.integers(1, 5)))}
        items |= {item + 1 for item in items if item % 10 == 0 and random.random() < 0.5}
        lines.append([str(item) for item in random.permutation(list(items))])
    return [line for line in lines if len(line) > 1]


@pytest.fixture(scope="module", params=[{}, {"iter": 1}, {"hs": 1, "negative": 0, "iter": 5}], ids=str)
def recommender(request):
    trained = w2v.train(shop(8000, 0), context="line", size=16, threads=1, **request.param)
    return Recommender(model_of(trained), trained)


@pytest.mark.parametrize("length", [2, 99], ids=["one item", "a basket"])
def test_it_is_level_with_the_baselines_and_its_probabilities_come_true(recommender, length):
    lines = [line[-length:] for line in shop(2000, 1)]
    found = recommender.hits(lines, 5)
    assert found.hit_rate > max(found.popular, found.neighbours - 0.01)
    lists = recommender.recommend([line[:-1] for line in lines], 5)
    assert np.mean([sum(p for _, p in each) for each in lists]) == pytest.approx(found.hit_rate, abs=0.05)


def test_hidden_items_leave_their_lines_and_nothing_else_changes():
    _, corpus = settings_and_corpus(as_text(planted_groups(lines=200)[0]))
    before = corpus.fingerprint()
    rest, hidden = hold_out(corpus, 40, seed=1)
    old, new = (each.tokens.read(0, 9999).reshape(200, -1) for each in (corpus, rest))
    lost = [
        (item, *sorted(set(now) - {0})) for then, now in zip(old, new, strict=True) for item in set(then) - set(now)
    ]
    assert len(hidden) == 40
    assert Counter(lost) == Counter((item, *others) for item, _, others in hidden)
    assert rest.counts[1:].tolist() == np.bincount(new.ravel())[1:].tolist()
    assert corpus.fingerprint() == before


def test_an_item_is_not_hidden_if_the_vocabulary_would_lack_it_then():
    _, corpus = settings_and_corpus("".join(f"bread milk rare{number // 5}\n" for number in range(200)))
    assert {corpus.vocabulary.words[each.item] for each in hold_out(corpus, 40, seed=1).hidden} == {"bread", "milk"}


def test_where_items_repeat_one_item_does_as_well_as_the_most_frequent():
    """The songs that are played again and again are in no more playlists than the others."""
    random, plays = np.random.default_rng(0), np.where(np.arange(200) < 10, 12, 1)
    lines = [random.permutation(songs.repeat(plays[songs])) for songs in random.integers(200, size=(4000, 6))]
    trained = w2v.train(lines[:3000], context="line", size=16, iter=1, threads=1)
    found = trained.hits([line[-2:] for line in lines[3000:]], 10)
    assert found["hit_rate"] >= found["popular"] - 0.01 > found["neighbours"]
