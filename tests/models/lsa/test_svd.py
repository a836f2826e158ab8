import numpy as np
import pytest
from scipy.sparse import csr_array
from threadpoolctl import threadpool_info

from w2v.corpus.spilling import Budget
from w2v.models.lsa import product
from w2v.models.lsa.matrices import SparseMatrix
from w2v.models.lsa.svd import truncated_svd

COLUMNS = 520
LARGEST_LANCZOS_SIZE = COLUMNS // 3
MATRICES = {
    "identity": np.eye(COLUMNS),
    "rank 1": np.ones((200, COLUMNS)),
    "rank 20": np.tile(np.random.default_rng(0).integers(2, size=(20, COLUMNS)), (10, 1)),
    "repeated values": np.diag(np.repeat([3, 2, 1], [12, 30, COLUMNS - 42])),
    "40 equal values and zeros": np.kron(np.eye(40), np.ones((13, 13))),
    "close pairs of values": np.eye(COLUMNS) + np.roll(np.eye(COLUMNS), 1, axis=1),
}


def stored(dense):
    matrix = SparseMatrix(dense.shape[1], Budget(0, 10**9, 1, None))
    for block in np.array_split(dense, 3):
        matrix.append(matrix.store(csr_array(block)))
    return matrix


@pytest.mark.parametrize("size", [9, LARGEST_LANCZOS_SIZE, LARGEST_LANCZOS_SIZE + 1])
@pytest.mark.parametrize("name", MATRICES)
def test_awkward_matrices_get_their_singular_values_and_orthonormal_vectors(name, size, monkeypatch):
    monkeypatch.setattr(product, "_MIN_SLICE", 100)
    dense = MATRICES[name].astype(np.float64)
    values, vectors = truncated_svd(stored(dense), size, seed=1, threads=3)
    exact = np.linalg.svd(dense, compute_uv=False)[:size]
    np.testing.assert_allclose(values, exact[exact > 1e-6], rtol=1e-6)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-6)
    np.testing.assert_allclose(dense.T @ (dense @ vectors) / values**2, vectors, atol=1e-5)


def test_blas_keeps_to_one_thread(monkeypatch):
    seen, multiply = set(), product.GramProduct.__call__

    def watched(*arguments):
        seen.update(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")
        return multiply(*arguments)

    monkeypatch.setattr(product.GramProduct, "__call__", watched)
    truncated_svd(stored(np.eye(9)), 2, seed=1, threads=3)
    assert seen <= {1}
