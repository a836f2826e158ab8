import numpy as np
import pytest

from tests.corpora import as_text, planted_groups, settings_and_corpus
from w2v.engines.replicas.crew import Crew
from w2v.engines.replicas.merger import Merger
from w2v.models.word2vec.weights import new_weights


def drifted(size, replicas):
    """A model, and replicas whose rows have changed alike, at random, or not at all."""
    settings, corpus = settings_and_corpus(as_text(planted_groups(groups=100)[0]), size=size, hs=1)
    merged, random = new_weights(settings, corpus.vocabulary), np.random.default_rng(0)
    copies = [merged.replica() for _ in range(replicas)]
    for index, matrix in enumerate(merged.matrices):
        common = random.normal(size=(len(matrix), size)) * random.choice([0, 1, 9], (len(matrix), 1))
        for copy in copies:
            copy.matrices[index][5:, :size] += (common + random.normal(size=common.shape))[5:]
    return merged, copies


def twin(before, replicas, writes):
    changes = np.array(replicas, np.float64) - before
    ratio = (changes**2).sum((0, 2)) / np.maximum((changes.sum(0) ** 2).sum(1), 1e-30)
    return before + np.minimum(1, (1 + 1 / (1 + writes / 1024)) * ratio)[:, None] * changes.sum(0)


@pytest.mark.parametrize("size", [1, 7, 16, 100, 300])
@pytest.mark.parametrize("add_up", [None, lambda sums: None], ids=["threads", "messages"])
def test_the_listed_rows_follow_the_rule_in_every_copy_and_the_others_stay(size, add_up):
    merged, copies = drifted(size, 3)
    before = [[matrix.copy() for matrix in each.matrices] for each in (merged, *copies)]
    writes = [np.geomspace(1e5, 1, len(matrix)) for matrix in merged.matrices]
    rows = [np.flatnonzero(np.arange(len(matrix)) % 4 != 1).astype(np.int32) for matrix in merged.matrices]
    Merger(merged, copies, writes, Crew(2), add_up).merge(rows)
    for index, listed in enumerate(rows):
        expected = twin(before[0][index], [each[index] for each in before[1:]], writes[index])
        for weights, old in zip((merged, *copies), before, strict=True):
            after = weights.matrices[index]
            np.testing.assert_allclose(after[listed], expected[listed], rtol=1e-4, atol=1e-4)
            np.testing.assert_array_equal(after[listed], merged.matrices[index][listed])
            np.testing.assert_array_equal(after[1::4], old[index][1::4])
            assert not after[:, size:].any()


def test_different_lessons_are_summed_and_one_correction_made_by_all_is_averaged():
    merged, copies = drifted(8, 4)
    for number, copy in enumerate(copies):
        copy.outputs[1, number] = copy.outputs[2, 0] = 1
    writes = [np.full(len(matrix), np.inf) for matrix in merged.matrices]
    Merger(merged, copies, writes, Crew(1)).merge([np.arange(3, dtype=np.int32)] * 3)
    assert merged.outputs[:3, :5].tolist() == [[0, 0, 0, 0, 0], [1, 1, 1, 1, 0], [1, 0, 0, 0, 0]]


def test_a_nan_in_one_replica_reaches_all():
    merged, copies = drifted(8, 2)
    copies[1].inputs[1, 0] = np.nan
    writes = [np.ones(len(matrix)) for matrix in merged.matrices]
    Merger(merged, copies, writes, Crew(1)).merge([np.arange(3, dtype=np.int32)] * 3)
    assert np.isnan([merged.inputs[1, 0], copies[0].inputs[1, 0]]).all()
