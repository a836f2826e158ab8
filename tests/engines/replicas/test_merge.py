from types import SimpleNamespace

import numpy as np
import pytest

from w2v.engines.replicas.merge import Merger
from w2v.engines.replicas.rule import Directions
from w2v.jit.rows import zero_rows
from w2v.learner import Parameter
from w2v.parallel import WorkerPool

PARTNERS = {"inputs": ("outputs", "nodes"), "outputs": ("inputs",), "nodes": ("inputs",)}
ROWS = 1000


def model(size):
    """Return a learner that is only its parameters: three matrices, biases, and running totals of both shapes."""
    uses = np.ones(ROWS)
    matrices = [Parameter(name, zero_rows(ROWS, size)[:, :size], uses, PARTNERS[name]) for name in PARTNERS]
    biases, counts = zero_rows(ROWS, 2)[:, :2].T
    totals = Parameter("squares", zero_rows(ROWS, size)[:, :size], uses, is_sum=True)
    scalars = [Parameter("biases", biases, uses), Parameter("counts", counts, uses, is_sum=True)]
    return SimpleNamespace(parameters=[*matrices, totals, *scalars])


def arrays(learner):
    return [parameter.array for parameter in learner.parameters]


def drifted(size, replicas):
    """Return a model, and replicas whose rows have changed alike, at random, or not at all."""
    random, merged, copies = np.random.default_rng(0), model(size), [model(size) for _ in range(replicas)]
    for number, array in enumerate(arrays(merged)):
        array[:] = random.normal(size=array.shape)
        common = (random.normal(size=array.shape).T * random.choice([0, 1, 9], ROWS)).T
        for copy in copies:
            arrays(copy)[number][:] = array
            arrays(copy)[number][5:] += (common + random.normal(size=array.shape))[5:]
    return merged, copies


def twin(before, replicas, updates, directions):
    """Apply the rule on its own in each direction, and in all that they leave."""
    changes = (np.array(replicas, np.float64) - before).reshape(len(replicas), ROWS, -1)
    after = before.astype(np.float64).reshape(ROWS, -1)
    parts = [changes @ np.outer(direction, direction) for direction in directions]
    for part in [*parts, changes - sum(parts)]:
        ratio = (part**2).sum((0, 2)) / np.maximum((part.sum(0) ** 2).sum(1), 1e-30)
        after += np.minimum(1, (1 + 0.9 / (1 + updates / 4096)) * ratio)[:, None] * part.sum(0)
    return after.reshape(before.shape)


def merge_first_rows(merged, copies, updates):
    count = len(merged.parameters)
    Merger(merged, copies, [np.full(ROWS, updates)] * count, WorkerPool(1)).merge([np.int32([0, 1, 2])] * count)


@pytest.mark.parametrize("size", [1, 7, 16, 100, 300])
@pytest.mark.parametrize("allreduce", [None, lambda sums: None], ids=["threads", "messages"])
def test_the_listed_rows_follow_the_rule_in_every_copy_and_the_others_stay(size, allreduce):
    merged, copies = drifted(size, 3)
    before = [[array.copy() for array in arrays(each)] for each in (merged, *copies)]
    updates, listed = np.geomspace(1e5, 1, ROWS), np.flatnonzero(np.arange(ROWS) % 4 != 1).astype(np.int32)
    expected = []
    for number, parameter in enumerate(merged.parameters):
        start, *replicas = (each[number] for each in before)
        partners = [other for other in merged.parameters if other.name in parameter.partners]
        directions = Directions(partners, size).vectors[:, :size] if partners else []
        summed = start + sum(replica - start for replica in replicas)
        expected.append(summed if parameter.is_sum else twin(start, replicas, updates, directions))

    Merger(merged, copies, [updates] * len(expected), WorkerPool(2), allreduce).merge([listed] * len(expected))
    for learner, old in zip((merged, *copies), before, strict=True):
        for number, after in enumerate(arrays(learner)):
            np.testing.assert_allclose(after[listed], expected[number][listed], rtol=1e-4, atol=1e-4)
            np.testing.assert_array_equal(after[listed], arrays(merged)[number][listed])
            np.testing.assert_array_equal(after[1::4], old[number][1::4])
            assert not after.base[:, size if after.ndim == 2 else 2 :].any()


def test_one_correction_made_by_all_is_averaged_and_their_different_changes_beside_it_are_summed():
    merged, copies = model(8), [model(8) for _ in range(4)]
    arrays(merged)[0][:] = np.eye(8)[0]
    for number, copy in enumerate(copies, 1):
        arrays(copy)[1][1, [0, number]] = 100, 1
    merge_first_rows(merged, copies, np.inf)
    np.testing.assert_allclose(arrays(merged)[1][:2, :6], [[0] * 6, [100, 1, 1, 1, 1, 0]], atol=1e-3)


@pytest.mark.parametrize("rank", [0, 1, 4, 6])
def test_directions_are_orthonormal_and_span_the_rows_in_use(rank):
    random, matrix = np.random.default_rng(0), zero_rows(500, 20)
    matrix[:400, :20] = random.normal(size=(400, rank)) @ random.normal(size=(rank, 20))
    matrix[400:, :20] = random.normal(size=(100, 20))
    vectors = Directions([Parameter("inputs", matrix[:, :20], 1.0 * (np.arange(500) < 400))], 20).vectors
    np.testing.assert_allclose(vectors @ vectors.T, np.diag(np.arange(6) < rank), atol=1e-5)
    np.testing.assert_allclose(matrix[:400] @ vectors.T @ vectors, matrix[:400], atol=1e-4)


def test_a_nan_in_one_replica_reaches_all():
    merged, copies = drifted(8, 2)
    for array in arrays(copies[1]):
        array[1] = np.nan
    merge_first_rows(merged, copies, 1.0)
    assert all(np.isnan(array[1]).all() for array in [*arrays(merged), *arrays(copies[0])])
