"""One sweep of collapsed Gibbs sampling (Griffiths and Steyvers 2004) over some documents.

Each token's topic is drawn anew, given all the others, with p(k) in proportion to

    (n_wk + η) c_k,    where c_k = (n_dk + α_k) / (n_k + V η)

n counts the tokens of the word w, of the document d, and of all that have topic k. Only Σ n_wk c_k is summed for each
token. Σ c_k is kept as a running total, since a token changes only two of the c_k.

Threads take different documents and share n_wk, which is either a dense matrix or sparse lists.
"""

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import part, prefetch_shared
from w2v.jit.random import next_bits
from w2v.jit.rows import row_address
from w2v.models.lda import dense, sparse
from w2v.models.lda.sparse import Lists
from w2v.models.lda.state import State, Topics, add_token, enter_document

_TOKENS_AHEAD, _BYTES_AHEAD = 8, 320
"""A word's counts are prefetched this many tokens early. Of a sparse list, only this many bytes are."""


@kernel
def sweep(
    matrix: Ids | None, lists: Lists | None, state: State, tokens: Ids, offsets: Ints, topics: Topics, bits: np.uint64
) -> None:
    """Draw new `topics` for the documents at `offsets`. Either `matrix` or `lists` is None."""
    pending = dense.NO_MOVE
    for document in range(len(offsets) - 1):
        all_factors = enter_document(state, part(topics, offsets[document], offsets[document + 1]))
        for at in range(offsets[document], offsets[document + 1]):
            word = _word_at(tokens, at)
            if not word:
                continue
            old, bits = topics[np.uint64(at)] - 1, next_bits(bits)
            new, uniform = old, np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24)
            if matrix is not None:
                row, upcoming = row_address(matrix, word), row_address(matrix, _word_at(tokens, at + _TOKENS_AHEAD))
                new, pending = dense.resample(row, upcoming, pending, state, old, all_factors, uniform)
            if lists is not None:
                _prefetch_list(lists, tokens, at)
                new = sparse.resample(row_address(lists.entries, lists.starts[word]), state, old, all_factors, uniform)
            if new != old:
                all_factors += (add_token(state, old, -1) if old >= 0 else 0.0) + add_token(state, new, 1)
                topics[np.uint64(at)] = new + 1
    dense.apply(pending)


@inlined
def _word_at(tokens: Ids, at: int) -> np.uint32:
    return np.uint32(tokens[np.uint64(min(at, len(tokens) - 1))])


@inlined
def _prefetch_list(lists: Lists, tokens: Ids, at: int) -> None:
    """Start fetching the list of an upcoming token, and the place of a later one's."""
    prefetch_shared(row_address(lists.starts, _word_at(tokens, at + 3 * _TOKENS_AHEAD)))
    upcoming = row_address(lists.entries, lists.starts[_word_at(tokens, at + _TOKENS_AHEAD)])
    for line in range(0, _BYTES_AHEAD, 64):
        prefetch_shared(upcoming + line)
