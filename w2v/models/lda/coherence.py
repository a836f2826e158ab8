"""How well the top words of each topic go together."""

from collections.abc import Iterable

import numpy as np

from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.chunks import LineChunk
from w2v.jit.compiler import kernel
from w2v.jit.operations import part


def coherence(chunks: Iterable[LineChunk], top_words: Ints, words: int) -> Doubles:
    """Return for each row of `top_words` the mean NPMI of its pairs, by the documents that hold them (Bouma 2009).

    It is 1 for words that always occur together, 0 for independent ones, and -1 for those that never meet. A topic with
    fewer words has zeros at the end of its row, and one without a pair gets NaN.
    """
    topics, top = top_words.shape
    places = np.argsort(top_words, axis=None, kind="stable")
    starts = np.searchsorted(top_words.ravel()[places], np.maximum(np.arange(words + 1), 1))
    subsets, masks, documents = np.zeros((topics, 1 << top), np.int64), np.zeros(topics, np.int64), 0
    for chunk in chunks:
        _count_subsets(chunk.tokens, chunk.offsets, starts, places // top, 1 << places % top, masks, subsets)
        documents += int(np.count_nonzero(np.diff(chunk.offsets)))
    members, (first, second) = np.arange(1 << top)[:, None] >> np.arange(top) & 1, np.triu_indices(top, 1)
    alone, together = (
        subsets @ each.astype(np.float64) / documents for each in (members, members[:, first] & members[:, second])
    )
    is_pair = top_words[:, second] > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(together / alone[:, first] / alone[:, second]) / -np.log(together)
        npmi = np.where(together == 0, -1, np.where(together == 1, 1, npmi))
        return np.asarray(npmi.sum(axis=1, where=is_pair) / is_pair.sum(axis=1))


@kernel
def _count_subsets(
    tokens: Ids, offsets: Ints, starts: Ints, topics: Ints, bits: Ints, masks: Ints, subsets: Ints
) -> None:
    """Count for each topic which of its top words a document holds.

    For each i from `starts[w]` to `starts[w + 1]`, word w is a top word of `topics[i]`, in whose mask it has `bits[i]`.
    """
    for document in range(len(offsets) - 1):
        own = part(tokens, offsets[document], offsets[document + 1])
        for word in own:
            for at in range(starts[word], starts[word + 1]):
                masks[topics[at]] |= bits[at]
        for word in own:
            for at in range(starts[word], starts[word + 1]):
                subsets[topics[at], masks[topics[at]]] += 1  # Column 0 takes the repeats, and is never read.
                masks[topics[at]] = 0
