import numpy as np
import pytest

from w2v.vectors.clustering import classes


def naive_classes(matrix, k):
    assigned = [row % k for row in range(len(matrix))]
    for _ in range(10):
        sums = {each: matrix[np.equal(assigned, each)].sum(axis=0) for each in sorted(set(assigned))}
        assigned = [max(sums, key=lambda each: row @ sums[each] / np.linalg.norm(sums[each])) for row in matrix]
    return assigned


@pytest.mark.parametrize("k", [1, 7, 100])
def test_classes_are_those_of_ten_plain_rounds(k):
    matrix = np.random.default_rng(k).normal(size=(40, 8)).astype(np.float32)[:, :5]
    assert classes(matrix, k).tolist() == naive_classes(matrix, k)


def test_a_tie_goes_to_the_lowest_class_and_an_emptied_class_stays_empty():
    assert classes(np.array([[1, 0], [2, 0], [0, 1]], np.float32), 3).tolist() == [0, 0, 2]
