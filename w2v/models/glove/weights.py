"""The two matrices that GloVe trains. All that a step needs of a word lies together in its row:

vector | the vector's AdaGrad sums | padding | bias | the bias's AdaGrad sum
"""

from typing import NamedTuple

from w2v import machine
from w2v.arrays import Floats
from w2v.native.rows import LINE_FLOATS, randomize, round_up, zero_rows
from w2v.native.simd import LANES

BIAS, BIAS_SQUARES = -2, -1


class Weights(NamedTuple):
    inputs: Floats
    outputs: Floats
    size: int
    width: int
    """The size in whole SIMD vectors, and the column where the sums begin."""

    def mirrored(self) -> "Weights":
        """The step treats both sides alike, so with these the record of (i, j) trains (j, i)."""
        return self._replace(inputs=self.outputs, outputs=self.inputs)

    def arrays(self) -> dict[str, Floats]:
        """Views of every part, under their names in a model file."""
        parts: dict[str, slice | int] = {
            "s": slice(self.size),
            "_squares": slice(self.width, self.width + self.size),
            "_biases": BIAS,
            "_bias_squares": BIAS_SQUARES,
        }
        sides = {"input": self.inputs, "output": self.outputs}
        return {side + part: matrix[:, columns] for side, matrix in sides.items() for part, columns in parts.items()}


def require_room(words: int, size: int) -> None:
    """Refuse a model that memory cannot hold, before the counting."""
    machine.require_memory(
        4 * words * (2 * _row_length(size) + size),
        f"a GloVe model of {words - 1:,} words and size {size:,}",
        "lower -size or -max-vocab, or raise -min-count",
    )


def new_weights(words: int, size: int, seed: int) -> Weights:
    """Random vectors, zero biases, and sums of 1."""
    both, width = zero_rows(2 * words, _row_length(size)), round_up(size, LANES)
    randomize(both, size, seed)
    both[:, width : 2 * width] = both[:, BIAS_SQUARES] = 1
    return Weights(both[:words], both[words:], size, width)


def _row_length(size: int) -> int:
    return round_up(2 * round_up(size, LANES) + 2, LINE_FLOATS)
