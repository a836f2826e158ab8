"""Using a topic model: its topics' words, and the mix of topics in any text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from w2v.arrays import Doubles, Ids, Ints
from w2v.errors import Error
from w2v.model import Model

_MAX_ROUNDS = 200
_TOLERANCE = 1e-4
"""A mix is final once a round moves no topic's share by more."""


def top_rows(word_topics: Ids, top: int) -> Ints:
    """Return for each topic the rows of its most frequent words, without `</s>`."""
    return np.array([1 + np.argsort(-column[1:], kind="stable")[:top] for column in word_topics.T])


class TopicModel:
    """The topics of a model from `w2v lda`."""

    def __init__(self, model: Model) -> None:
        if model.kind != "lda":
            raise Error(f"{model.name} has no topics; train a topic model with w2v lda")
        self._model, self._counts, self._alpha = model, model.arrays["word_topics"], model.arrays["alpha"]
        self._rows = {word: row for row, word in enumerate(model.words) if row}
        self._eta, self._totals = model.arrays["eta"].item(), self._counts.sum(axis=0, dtype=np.int64)
        self.count = len(self._alpha)
        self.empty_lines = 0
        """How many of the texts so far had no known word."""

    def topics(self, top: int) -> list[dict[str, Any]]:
        """Return each topic's number, share of the tokens, `top` words, their probabilities, and coherence, largest
        first.
        """
        listed, coherence = [], self._model.arrays.get("coherence")
        for topic, rows in enumerate(top_rows(self._counts, top)):
            rows = rows[self._counts[rows, topic] > 0]
            listed.append({
                "topic": topic, "share": float(self._totals[topic] / max(self._totals.sum(), 1)),
                "words": [self._model.words[row] for row in rows],
                "weights": self._probabilities(rows)[:, topic].tolist(),
                "coherence": None if coherence is None else float(coherence[topic]),
            })  # fmt: skip
        return sorted(listed, key=lambda each: -each["share"])

    def mixes(self, texts: Iterable[Sequence[str]]) -> Doubles:
        """Return a row of shares for each list of words.

        It depends on nothing else, and is the prior's without a known word.
        """
        return np.array([self._mix(words) for words in texts]).reshape(-1, self.count)

    def _mix(self, words: Sequence[str]) -> Doubles:
        """Share each word out among the topics by the mix so far, until that stays (Asuncion et al. 2009)."""
        rows, uses = np.unique(np.array([self._rows.get(word, 0) for word in words], np.intp), return_counts=True)
        probabilities, uses = self._probabilities(rows[rows > 0]), uses[rows > 0]
        self.empty_lines += not len(uses)
        total, mix = uses.sum() + self._alpha.sum(), np.full(self.count, 1 / self.count)
        for _ in range(_MAX_ROUNDS):
            mix, before = (self._alpha + mix * (uses / (probabilities @ mix) @ probabilities)) / total, mix
            if np.abs(mix - before).max() < _TOLERANCE:
                break
        return mix

    def _probabilities(self, rows: Ints) -> Doubles:
        """Return p(word | topic) for these words and every topic."""
        return np.asarray((self._counts[rows] + self._eta) / (self._totals + len(self._rows) * self._eta), np.float64)
