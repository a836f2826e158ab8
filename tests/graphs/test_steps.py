"""The walks beside their plain twin, which is node2vec's transition law written out."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.stats import chi2

from w2v import walks
from w2v.graphs import walks as walking
from w2v.system import machine

RANDOM = np.random.default_rng(1)
PAIRS = [(str(a), str(b)) for a, b in RANDOM.integers(8, size=(22, 2))] + [("0", "0"), ("1", "2"), ("1", "2")]
WEIGHTED = [(a, b, weight) for (a, b), weight in zip(PAIRS, RANDOM.choice([0.2, 1, 3.5], len(PAIRS)), strict=True)]


def exact_law(edges, directed, p, q):
    """Return a function that gives each next node's probability after the last two nodes of a walk."""
    weights = defaultdict(Counter)
    for a, b, *weight in edges:
        for source, target in {(a, b)} if directed else {(a, b), (b, a)}:
            weights[source][target] += weight[0] if weight else 1

    def law(previous, node):
        def bias(target):
            return (
                1 if previous is None else 1 / p if target == previous else 1 if target in weights[previous] else 1 / q
            )

        biased = {target: weight * bias(target) for target, weight in weights[node].items()}
        return {target: weight / sum(biased.values()) for target, weight in biased.items()}

    return law


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (0.1, 0.5), (0.5, 1), (1e6, 1e6), (300, 100)])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("edges", [PAIRS, WEIGHTED], ids=["plain", "weighted"])
def test_steps_follow_the_exact_transition_law(edges, directed, p, q):
    seen, law = defaultdict(Counter), exact_law(edges, directed, p, q)
    for walk in walks(edges, walks=1500, length=6, p=p, q=q, directed=directed):
        for previous, node, following in zip([None, *walk], walk, walk[1:], strict=False):
            seen[previous, node][following] += 1
    statistic = freedom = 0
    for state, counts in seen.items():
        expected = {node: share * counts.total() for node, share in law(*state).items()}
        assert counts.keys() <= expected.keys()
        assert all(counts[node] < 5 * mean + 5 for node, mean in expected.items())
        cells = [(counts[node] - mean) ** 2 / mean for node, mean in expected.items() if mean >= 5]
        statistic, freedom = statistic + sum(cells), freedom + max(len(cells) - 1, 0)
    assert freedom > 20
    assert chi2.sf(statistic, freedom) > 1e-4


def test_a_seed_gives_the_same_walks_for_any_threads_and_tasks(monkeypatch):
    monkeypatch.setattr(machine, "hardware_cores", lambda: 4)
    expected = list(walks(WEIGHTED, walks=50, q=2, threads=1))
    monkeypatch.setattr(walking, "_STEPS_IN_A_TASK", 250)
    assert list(walks(WEIGHTED, walks=50, q=2, threads=4)) == expected
    assert list(walks(WEIGHTED, walks=50, q=2, seed=2)) != expected


def test_each_round_starts_once_at_every_node_in_a_new_order():
    made = walks(PAIRS, walks=3, length=7)
    first, second, third = np.reshape([walk[0] for walk in made], (3, 8)).tolist()
    assert sorted(first) == sorted(second) == sorted(third) == list("01234567")
    assert first != second != third
    assert (len(made), {len(walk) for walk in made}) == (24, {7})


def test_a_walk_ends_where_no_edge_leaves_and_takes_no_edge_of_weight_zero():
    long = "a_name_of_more_than_sixteen_bytes"
    made = walks([("a", long), (long, "北京"), ("a", "z", 0)], walks=1, directed=True, p=0.5)
    assert sorted(made) == [["a", long, "北京"], [long, "北京"], ["z"], ["北京"]]
