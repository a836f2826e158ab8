"""Finding the words that would lead every topic, such as `the`, in any language and without a list."""

import numpy as np

from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.scratch import ScratchArray

CANDIDATES = 150
"""Only this many of the most frequent words can be common. In long documents, thousands of words are in most."""
_MIN_SHARE = 0.1
_MAX_DISTANCE = 0.25
_SAMPLES, _SAMPLE_TOKENS = 16, 1 << 15


def find_common(tokens: ScratchArray, ids: Ids) -> Ints:
    """Return the places of those `ids` that are in many documents and do not tell them apart.

    Such a word is in over a tenth of the documents, and these use the other widespread words much as all documents do.
    The second condition keeps the words of a large topic. `tokens` have a 0 after each document.
    """
    documents, holding, uses, beside = 0, np.zeros(len(ids)), np.zeros(len(ids)), np.zeros((len(ids), len(ids)))
    for start in range(0, len(tokens), max(len(tokens) // _SAMPLES, _SAMPLE_TOKENS)):
        counts = _counts(tokens.read(start, start + _SAMPLE_TOKENS), ids)
        documents += len(counts)
        holding += np.count_nonzero(counts, axis=0)
        uses += counts.sum(axis=0)
        beside += (counts > 0).T.astype(np.float64) @ counts
    places = np.flatnonzero(holding > _MIN_SHARE * documents)
    # A word that is in all documents would make any two sets of them look alike, so it gets no weight.
    weights = (1 - np.eye(len(places))) * (1 - holding[places] / documents)
    own, usual = _shares(beside[np.ix_(places, places)] * weights), _shares(uses[places] * weights)
    return np.extract(np.abs(own - usual).sum(axis=1) / 2 < _MAX_DISTANCE, places)


def _counts(tokens: Ids, ids: Ids) -> Doubles:
    """Return how often each document has each of `ids`."""
    columns = np.full(max(tokens.max(), ids.max()) + 1, len(ids))
    columns[ids], documents = np.arange(len(ids)), np.cumsum(tokens == 0) - (tokens == 0)
    cells = np.bincount(documents * (len(ids) + 1) + columns[tokens], minlength=(documents[-1] + 1) * (len(ids) + 1))
    return cells.reshape(-1, len(ids) + 1)[:, :-1].astype(np.float64)


def _shares(rows: Doubles) -> Doubles:
    return np.asarray(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-9))
