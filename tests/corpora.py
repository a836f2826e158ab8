"""Small corpora whose right answers are known."""

import numpy as np

from w2v.corpus.blocks import whole_word_blocks
from w2v.corpus.corpus import read_corpus
from w2v.models.word2vec.flags import Word2VecSettings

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
