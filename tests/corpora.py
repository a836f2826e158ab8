"""Small corpora whose right answers are known."""

import numba
import numpy as np

from w2v.corpus.blocks import whole_word_blocks
from w2v.corpus.chunks import Chunk, read_chunk
from w2v.corpus.corpus import read_corpus
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.windows import make_windows
from w2v.models.word2vec.worker import empty_windows

MODES = {
    "cbow-neg": {},
    "cbow-hs": {"hs": 1, "negative": 0},
    "cbow-both": {"hs": 1},
    "cbow-softmax": {"softmax": 1},
    "skipgram-neg": {"cbow": 0},
    "skipgram-unshared": {"cbow": 0, "share_negatives": 0},
    "skipgram-hs": {"cbow": 0, "hs": 1, "negative": 0},
    "skipgram-both": {"cbow": 0, "hs": 1},
    "skipgram-softmax": {"cbow": 0, "softmax": 1},
}


def planted_groups(groups=5, members=10, lines=2000, length=10, seed=0):
    """Each line draws from one group. Spelling tells nothing of the group, so subwords cannot cheat."""
    random = np.random.default_rng(seed)
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (groups * members, 6))
    names = np.array(["".join(row) for row in letters]).reshape(groups, members)
    chosen = names[random.integers(groups, size=(lines, 1)), random.integers(members, size=(lines, length))]
    return chosen.tolist(), {str(word): group for group in range(groups) for word in names[group]}


def as_text(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def share_in_own_group(words, matrix, group_of):
    """The share of each word's nearest words, as many as it has companions, that are its companions."""
    rows = [row for row, word in enumerate(words) if word in group_of]
    groups = np.array([group_of[words[row]] for row in rows])
    unit = matrix[rows] / np.linalg.norm(matrix[rows], axis=1, keepdims=True)
    nearest = np.argsort(-unit @ unit.T, axis=1)[:, 1 : np.bincount(groups).max()]
    return (groups[nearest] == groups[:, None]).mean()


def settings_and_corpus(text, **flags):
    settings = Word2VecSettings.parse({"min_count": 1, **flags})
    return settings, read_corpus(whole_word_blocks([text]), settings)


@numba.njit(_nrt=False)  # As for any kernel: the functions that it calls count no references.
def _bounds_of_chunk(order, index, buffer):
    chunk = read_chunk(order, index, buffer)
    return len(chunk.tokens), chunk.offset, chunk.start, chunk.stop


def chunk_at(chunks, epoch, index):
    """The chunk as a kernel reads it."""
    order, buffer = chunks.order(epoch), np.zeros(chunks.capacity, np.int32)
    length, *bounds = _bounds_of_chunk(order, index, buffer)
    return Chunk(buffer[:length], *bounds, order.key)


@numba.njit(_nrt=False)
def _make_windows(sampler, chunk, windows):
    return make_windows(sampler, chunk, windows)


def windows_of(learner, epoch, index):
    """The examples that word2vec's kernel makes of a chunk."""
    room = empty_windows(learner.settings, learner.tables, learner.chunking)
    count, _ = _make_windows(learner.tables.sampler, chunk_at(learner.chunking, epoch, index), room)
    return room._replace(bounds=room.bounds[:count], negatives=room.negatives[:count])
