import numpy as np

from w2v.jit.compiler import kernel
from w2v.jit.rows import address
from w2v.jit.simd import LANES, bit_signs, store, store_row_addresses


@kernel
def take_apart(codes, layout, addresses, signs):
    store_row_addresses(address(addresses), address(codes), layout)
    store(address(signs), 0, bit_signs(address(codes)))


def test_codes_give_signs_and_addresses_on_both_sides_of_the_split_and_beyond_4_gb():
    codes = np.resize(np.array([0, 1, 18, 19, 20, 21, 2**31 - 1, 2**30], np.int32), LANES)
    split, low, high, stride = layout = (10, 2**40, 2**45, 40_000)
    addresses, signs = np.zeros(LANES, np.int64), np.zeros(LANES, np.float32)
    take_apart(codes, layout, addresses, signs)
    rows = [code // 2 for code in codes.tolist()]
    assert addresses.tolist() == [(low if row < split else high) + row * stride for row in rows]
    assert signs.tolist() == [-1 if code % 2 else 1 for code in codes]
