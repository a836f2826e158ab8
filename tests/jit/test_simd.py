import numpy as np
import pytest

from w2v.jit import simd, tiles
from w2v.jit.compiler import kernel
from w2v.jit.functions import absolute, exp_minus, if_positive, log1p, maximum
from w2v.jit.rows import address, randomize, row_address, zero_buffers, zero_rows
from w2v.jit.simd import LANES, TILE, load, store


@kernel
def vector_operations(x, y, out):
    a, b = load(address(x), 0), load(address(y), 0)
    results = (
        a + b, a - b, a * b, a / b, 2 * a + 1, 1 - a, simd.load_splat(address(y), 3), maximum(a, b),
        absolute(a), if_positive(a, b, a), simd.splat(simd.total(a)), simd.splat(simd.largest(a)),
        exp_minus(a), log1p(a),
    )  # fmt: skip
    for index, result in enumerate(results):
        store(row_address(out, index), 0, result)


@kernel
def tile_operations(addresses, x, out):
    rows, a = tiles.rows_at(address(addresses), 1), load(address(x), 0)
    tile = tiles.load_tile(rows, LANES)
    store(row_address(out, 0), 0, tiles.totals(tiles.add_products(rows, LANES, a, tiles.zero_tile())))
    for index, sums in enumerate(tiles.add_products_twice(rows, LANES, (a, 2 * a), (tile, tiles.zero_tile()))):
        store(row_address(out, 2 + index), 0, simd.first_lanes(tiles.totals(sums), 4))
    moved, changes = tiles.cross_add(address(x) + 4, a, tile, tile)
    store(row_address(out, 1), 0, moved)
    tiles.add_tile(rows, 0, changes * tiles.load_splat_tile(address(x)))


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def results(x, y=None):
    out = np.zeros((14, LANES), np.float32)
    vector_operations(np.array(x, np.float32), np.array(x if y is None else y, np.float32), out)
    return out


def test_vector_operations_agree_with_numpy():
    a, b = normal(2, LANES)
    expected = [a + b, a - b, a * b, a / b, 2 * a + 1, 1 - a, b[3], np.maximum(a, b), abs(a), np.where(a > 0, b, a)]
    for found, wanted in zip(results(a, b)[:12], [*expected, a.sum(), a.max()], strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)


def test_exp_has_five_digits_and_never_becomes_denormal():
    for x in np.linspace(0, 27, 50 * LANES).reshape(-1, LANES):
        np.testing.assert_allclose(results(x)[12], np.exp(-x), rtol=1e-5)
    np.testing.assert_allclose(results(np.geomspace(28, 1e38, LANES))[12], 2.0**-40, rtol=1e-5)


def test_log1p_has_four_digits():
    for x in np.linspace(0, 1, 50 * LANES).reshape(-1, LANES):
        np.testing.assert_allclose(results(x)[13], np.log1p(x), rtol=2e-4)


def test_maximum_lets_nan_through():
    assert np.isnan(results([np.nan] * LANES, [0] * LANES)[7]).all()


@pytest.mark.parametrize("chosen", [[0, 1, 2, 3, 4, 5], [3, 3, 0, 7, 3, 0]], ids=["distinct", "repeated"])
def test_tile_operations_agree_with_numpy(chosen):
    matrix, x, out = normal(8, 2 * LANES), normal(LANES), np.ones((4, LANES), np.float32)
    tile, expected = matrix[chosen, LANES:], matrix.copy()
    np.add.at(expected[:, :LANES], chosen, x[:TILE, None] * (tile + np.outer(x[1 : TILE + 1], x)))
    tile_operations(np.array([0] + [matrix[row].ctypes.data for row in chosen]), x, out)
    np.testing.assert_allclose(out[0], [*tile @ x, *[0] * (LANES - TILE)], atol=1e-5)
    np.testing.assert_allclose(out[1], x[1 : TILE + 1] @ tile, atol=1e-5)
    np.testing.assert_allclose(out[2:, :4], [tile[:4] @ (1 + x), 2 * tile[:4] @ x], atol=1e-5)
    assert not out[2:, 4:].any()
    np.testing.assert_allclose(matrix, expected, atol=1e-5)


@pytest.mark.parametrize("size", [1, 16, 17, 100])
def test_rows_start_on_cache_lines_and_random_values_stay_out_of_the_padding(size):
    matrix = zero_rows(5000, size)
    randomize(matrix, size, seed=1)
    assert matrix.ctypes.data % 64 == matrix.strides[0] % 64 == 0
    assert not matrix[:, size:].any()
    assert 0.49 / size < matrix.max() <= 0.5 / size
    assert -0.49 / size > matrix.min() >= -0.5 / size
    assert matrix[:, :size].std() == pytest.approx(1 / size / 12**0.5, rel=0.03)


@pytest.mark.parametrize("size", [16, 101])
def test_random_values_are_one_stream_on_any_threads(size):
    matrix = zero_rows(30_000, size)
    randomize(matrix, size, seed=1, workers=3)
    expected = (np.random.default_rng(1).random((30_000, size), np.float32) - np.float32(0.5)) / np.float32(size)
    np.testing.assert_array_equal(matrix[:, :size], expected)


def test_buffers_start_on_cache_lines_and_do_not_overlap():
    shapes = [(1, 3), (5, 17), (2, 16)]
    buffers = zero_buffers(*shapes)
    for number, buffer in enumerate(buffers):
        buffer += number
    for number, (buffer, (rows, size)) in enumerate(zip(buffers, shapes, strict=True)):
        assert buffer.ctypes.data % 64 == 0
        assert buffer[:, :size].tolist() == [[number] * size] * rows
