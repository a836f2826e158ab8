import numpy as np

from w2v.jit.compiler import kernel
from w2v.jit.functions import inverse_sqrt, minimum
from w2v.jit.rows import address
from w2v.jit.simd import LANES, load, splat, store


@kernel
def apply(x, capped, inverse_roots):
    for column in range(0, len(x), LANES):
        store(address(capped), column, minimum(load(address(x), column), splat(2)))
        store(address(inverse_roots), column, inverse_sqrt(load(address(x), column)))


def results(x):
    capped, inverse_roots = np.zeros((2, len(x)), np.float32)
    apply(x.astype(np.float32), capped, inverse_roots)
    return capped, inverse_roots


def test_minimum_agrees_with_numpy_and_lets_nan_through():
    x = np.array([np.nan, -np.inf, -3, 0, 1.5, 2, 7, np.inf] * 2)
    np.testing.assert_array_equal(results(x)[0], np.minimum(x, 2))


def test_inverse_sqrt_has_three_digits():
    x = np.geomspace(1, 1e30, 4096)
    np.testing.assert_allclose(results(x)[1], x**-0.5, rtol=4e-4)
