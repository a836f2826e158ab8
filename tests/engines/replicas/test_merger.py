import numpy as np
import pytest

from tests.corpora import as_text, planted_groups, settings_and_corpus
from w2v.engines.replicas.crew import Crew
from w2v.engines.replicas.directions import Directions
from w2v.engines.replicas.merger import Merger
from w2v.models.word2vec.weights import new_weights
from w2v.native.rows import zero_rows


def drifted(size, replicas):
    """A model, and replicas whose rows have changed alike, at random, or not at all."""
    settings, corpus = settings_and_corpus(as_text(planted_groups(groups=100)[0]), size=size, hs=1)
    merged, random = new_weights(settings, corpus.vocabulary), np.random.default_rng(0)
    merged.nodes[:, :size] = random.normal(size=(len(merged.nodes), size))
    copies = [merged.replica() for _ in range(replicas)]
    for index, matrix in enumerate(merged.matrices):
        common = random.normal(size=(len(matrix), size)) * random.choice([0, 1, 9], (len(matrix), 1))
        for copy in copies:
            copy.matrices[index][5:, :size] += (common + random.normal(size=common.shape))[5:]
    return merged, copies


def evenly(merged):
    return [np.ones(len(matrix)) for matrix in merged.matrices]


def twin(before, replicas, writes, directions):
    """The rule on its own in each direction, and in all that they leave."""
    changes, after = np.array(replicas, np.float64) - before, before.astype(np.float64)
    parts = [changes @ np.outer(direction, direction) for direction in directions]
    for part in [*parts, changes - sum(parts)]:
        ratio = (part**2).sum((0, 2)) / np.maximum((part.sum(0) ** 2).sum(1), 1e-30)
        after += np.minimum(1, (1 + 0.9 / (1 + writes / 4096)) * ratio)[:, None] * part.sum(0)
    return after


@pytest.mark.parametrize("size", [1, 7, 16, 100, 300])
@pytest.mark.parametrize("add_up", [None, lambda sums: None], ids=["threads", "messages"])
def test_the_listed_rows_follow_the_rule_in_every_copy_and_the_others_stay(size, add_up):
    merged, copies = drifted(size, 3)
    before = [[matrix.copy() for matrix in each.matrices] for each in (merged, *copies)]
    writes = [np.geomspace(1e5, 1, len(matrix)) for matrix in merged.matrices]
    rows = [np.flatnonzero(np.arange(len(matrix)) % 4 != 1).astype(np.int32) for matrix in merged.matrices]
    uses = evenly(merged)
    of_inputs, of_targets = (Directions(merged.matrices[s], uses[s], size).vectors for s in (slice(1), slice(1, 3)))
    Merger(merged, copies, uses, writes, Crew(2), add_up).merge(rows)
    for index, listed in enumerate(rows):
        replicas, directions = [each[index] for each in before[1:]], of_inputs if index else of_targets
        expected = twin(before[0][index], replicas, writes[index], directions)
        for weights, old in zip((merged, *copies), before, strict=True):
            after = weights.matrices[index]
            np.testing.assert_allclose(after[listed], expected[listed], rtol=1e-4, atol=1e-4)
            np.testing.assert_array_equal(after[listed], merged.matrices[index][listed])
            np.testing.assert_array_equal(after[1::4], old[index][1::4])
            assert not after[:, size:].any()


def test_one_correction_made_by_all_is_averaged_and_their_different_lessons_beside_it_are_summed():
    merged, copies = drifted(8, 4)
    merged.inputs[:, :8] = np.eye(8)[0]
    for number, copy in enumerate(copies, 1):
        copy.outputs[1, 0], copy.outputs[1, number] = 100, 1
    writes = [np.full(len(matrix), np.inf) for matrix in merged.matrices]
    rows = [np.arange(count, dtype=np.int32) for count in (0, 3, 0)]
    Merger(merged, copies, evenly(merged), writes, Crew(1)).merge(rows)
    np.testing.assert_allclose(merged.outputs[:2, :6], [[0] * 6, [100, 1, 1, 1, 1, 0]], atol=1e-3)


@pytest.mark.parametrize("rank", [0, 1, 4, 6])
def test_directions_are_orthonormal_and_span_the_rows_in_use(rank):
    random, matrix = np.random.default_rng(0), zero_rows(500, 20)
    matrix[:400, :20] = random.normal(size=(400, rank)) @ random.normal(size=(rank, 20))
    matrix[400:, :20] = random.normal(size=(100, 20))
    vectors = Directions([matrix], [1.0 * (np.arange(500) < 400)], 20).vectors
    np.testing.assert_allclose(vectors @ vectors.T, np.diag(np.arange(6) < rank), atol=1e-5)
    np.testing.assert_allclose(matrix[:400] @ vectors.T @ vectors, matrix[:400], atol=1e-4)


def test_a_nan_in_one_replica_reaches_all():
    merged, copies = drifted(8, 2)
    copies[1].inputs[1, 0] = np.nan
    writes = [np.ones(len(matrix)) for matrix in merged.matrices]
    Merger(merged, copies, evenly(merged), writes, Crew(1)).merge([np.arange(3, dtype=np.int32)] * 3)
    assert np.isnan([merged.inputs[1, 0], copies[0].inputs[1, 0]]).all()
