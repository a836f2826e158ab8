import numpy as np
import pytest

import w2v
from w2v.vectors.alignment import rotation_onto

RANDOM = np.random.default_rng(1)
SOURCE = w2v.Embeddings(["</s>", *"abcdefgh"], RANDOM.normal(size=(9, 4)))
ROTATION = np.linalg.qr(RANDOM.normal(size=(4, 4)))[0]


def test_a_rotation_is_recovered_from_the_shared_words_in_any_order():
    matrix = np.vstack([SOURCE.matrix[:2:-1] @ ROTATION, 50 * RANDOM.normal(size=(2, 4))])
    target = w2v.Embeddings([*"hgfedc", "</s>", "other"], matrix)
    np.testing.assert_allclose(rotation_onto(SOURCE, target), ROTATION, atol=1e-5)


@pytest.mark.parametrize(
    ("words", "size", "message"),
    [("z", 4, "too few shared words to align by: 0"), ("abc", 4, "3, .* at least 4"), ("a", 3, "size 4 .* size 3")],
)
def test_spaces_with_too_little_in_common_are_refused(words, size, message):
    with pytest.raises(w2v.Error, match=message):
        rotation_onto(SOURCE, w2v.Embeddings(list(words), np.ones((len(words), size))))
