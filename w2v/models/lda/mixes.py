"""The mix of topics in any text, with the topics held fixed (Asuncion et al. 2009).

Each word is shared out among the topics in proportion to mix_k p(word | k). The new mix is those shares plus α, over
their sum, and that is repeated until the mix stays.
"""

from collections.abc import Sequence

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.counting import find_words
from w2v.corpus.table import WordTable
from w2v.jit.compiler import kernel
from w2v.jit.rows import address, row_address, zero_rows
from w2v.jit.simd import LANES, load, splat, store, total

_MAX_ROUNDS = 200
_TOLERANCE = 1e-4
"""A mix is final once a round moves no topic's share by more."""


class Mixer:
    """Works out mixes on any number of threads, mostly without the GIL."""

    def __init__(self, words: list[str], probabilities: Floats, alpha: Doubles) -> None:
        """`probabilities` are p(word | topic), in rows from `zero_rows`."""
        self._probabilities, self._alpha, self._table = probabilities, alpha, WordTable()
        ids = self._table.ids(words)
        self._rows = np.zeros(len(self._table) + 1, np.int32)  # The last entry serves the id -1.
        self._rows[ids] = np.arange(len(ids))

    def mixes(self, texts: Sequence[str]) -> tuple[Doubles, Ints]:
        """Return a row of shares for each text, and its number of known words."""
        spans, _ = find_words("".join(text.replace("\n", " ") + "\n" for text in texts).encode(errors="replace"))
        rows = self._rows[self._table.look_up(spans).ids]
        offsets = np.append(0, np.searchsorted(spans.starts[rows > 0], np.flatnonzero(spans.text == ord("\n"))))
        mixes, uses = np.empty((len(texts), len(self._alpha))), np.zeros(len(self._probabilities), np.int32)
        _mix(self._probabilities, self._alpha, rows[rows > 0], offsets, uses, zero_rows(2, len(self._alpha)), mixes)
        return mixes / mixes.sum(axis=1, keepdims=True), np.diff(offsets)


@kernel
def _mix(
    probabilities: Floats, alpha: Doubles, rows: Ids, offsets: Ints, uses: Ids, scratch: Floats, mixes: Doubles
) -> None:
    """Fill `mixes` for the texts at `offsets`, whose `rows` are overwritten. `uses` has a 0 for each word."""
    mix, gains, width = scratch[0], scratch[1], scratch.shape[1]
    for text in range(len(mixes)):
        own, distinct = rows[offsets[text] : offsets[text + 1]], 0
        for row in own:
            own[distinct] = row
            distinct += not uses[row]
            uses[row] += 1
        whole = len(own) + alpha.sum()
        mix[: len(alpha)] = 1 / len(alpha)
        for _ in range(_MAX_ROUNDS):
            gains[:] = 0
            for row in own[:distinct]:
                word, sums = row_address(probabilities, row), splat(0)
                for first in range(0, width, LANES):
                    sums += load(word, first) * load(address(mix), first)
                weight = np.float32(uses[row]) / total(sums)
                for first in range(0, width, LANES):
                    store(address(gains), first, load(address(gains), first) + weight * load(word, first))
            moved = 0.0
            for topic in range(len(alpha)):
                share = mixes[text, topic] = (alpha[topic] + mix[topic] * gains[topic]) / whole
                moved, mix[topic] = max(moved, abs(share - mix[topic])), share
            if moved < _TOLERANCE:
                break
        for row in own[:distinct]:
            uses[row] = 0
