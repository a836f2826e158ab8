import numpy as np
import pytest

import w2v
from w2v.vectors import search


def vectors(rows, size):
    matrix = np.random.default_rng(size).normal(size=(rows, size)) * np.arange(1, rows + 1)[:, None]
    matrix[3], matrix[5:15] = 0, matrix[4]
    return w2v.Embeddings(["</s>", *map(str, range(1, rows))], matrix)


@pytest.mark.parametrize("in_bulk", [False, True])
@pytest.mark.parametrize(("rows", "size", "top"), [(701, 100, 20), (23, 3, 50), (1300, 7, 4)])
def test_neighbours_in_bulk_are_those_of_single_queries(monkeypatch, in_bulk, rows, size, top):
    monkeypatch.setattr(search, "_PRODUCTS_TO_COMPILE", 0 if in_bulk else np.inf)
    known = vectors(rows, size)
    found, cosines = known.neighbours(top=top)
    assert found.shape == cosines.shape == (rows, min(top, rows - 2))
    for row in [*range(1, 20), rows - 1]:
        expected = known.nearest(row, top)
        assert [str(each) for each in found[row] if each >= 0] == [word for word, _ in expected]
        np.testing.assert_allclose(cosines[row, : len(expected)], [cosine for _, cosine in expected], atol=1e-6)
    np.testing.assert_array_equal(known.neighbours([9, 1], top)[0], found[[9, 1]])


@pytest.mark.parametrize("flags", [[], ["-json", 1], ["-among", "some"]], ids=str)
def test_distance_for_all_prints_what_a_list_of_all_words_gets(cli, tmp_path, flags):
    known = vectors(30, 4)
    known.save(tmp_path / "v.bin")
    (tmp_path / "some").write_text("20\n21\n</s>\nunknown\n")
    listed = cli("distance", "v.bin", "-top", 3, *flags, stdin="\n".join(known.words[1:])).stdout
    assert cli("distance", "v.bin", "-top", 3, "-all", 1, *flags).stdout == listed
    assert "-among" not in flags or {line.split()[1] for line in listed.splitlines()} == {"20", "21"}
