"""Using a topic model: its topics' words, and the mix of topics in any text."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.arrays import Doubles, Ids, Ints
from w2v.errors import Error
from w2v.model import Model
from w2v.vectors.search import blocks

if TYPE_CHECKING:
    from w2v.models.lda.mixes import Mixer

_TEXTS_AT_ONCE = 1 << 10


def top_rows(word_topics: Ids, top: int) -> Ints:
    """Return for each topic the rows of its `top` most frequent words, and then zeros if it has fewer."""
    found = np.zeros((word_topics.shape[1], min(top, len(word_topics))), np.int64)
    for rows, counts in zip(found, np.ascontiguousarray(word_topics.T), strict=True):
        held = np.flatnonzero(counts > 0)
        rows[: len(held)] = held[np.argsort(-counts[held], kind="stable")[: len(rows)]]
    return found


class TopicModel:
    """The topics of a model from `w2v lda`."""

    def __init__(self, model: Model) -> None:
        if model.kind != "lda":
            raise Error(f"{model.name} has no topics; train a topic model with w2v lda")
        self._model, self._counts, self._alpha = model, model.arrays["word_topics"], model.arrays["alpha"]
        self._eta, self._totals = model.arrays["eta"].item(), self._counts.sum(axis=0, dtype=np.int64)

    def topics(self, top: int) -> list[dict[str, Any]]:
        """Return each topic's number, share, `top` words, their probabilities and coherence, largest first."""
        listed, coherence = [], self._model.arrays.get("coherence")
        for topic, rows in enumerate(top_rows(self._counts, top)):
            rows, has_pair = rows[rows > 0], np.count_nonzero(self._counts[:, topic]) > 1
            listed.append({
                "topic": topic, "share": float(self._totals[topic] / max(self._totals.sum(), 1)),
                "words": [self._model.words[row] for row in rows],
                "weights": self._probabilities(rows)[:, topic].tolist(),
                "coherence": float(coherence[topic]) if coherence is not None and has_pair else None,
            })  # fmt: skip
        return sorted(listed, key=lambda each: -each["share"])

    def mixes(self, texts: Iterable[Sequence[str]]) -> Doubles:
        """Return a row of shares for each list of words."""
        lines = (" ".join(words) for words in texts)
        parts = [self.mix_texts(batch)[0] for batch in iter(lambda: list(islice(lines, _TEXTS_AT_ONCE)), [])]
        return np.concatenate([np.zeros((0, len(self._alpha))), *parts])

    def mix_texts(self, texts: Sequence[str]) -> tuple[Doubles, Ints]:
        """Return a row of shares for each text, and its number of known words. Many threads may call this at once.

        A mix depends on no other text, and is the prior's without a known word.
        """
        return self._mixer.mixes(self._model.tokenized(texts))

    @cached_property
    def _mixer(self) -> "Mixer":
        from w2v.jit.rows import zero_rows  # Listing the topics does without Numba.
        from w2v.models.lda.mixes import Mixer

        probabilities = zero_rows(*self._counts.shape)
        for rows in blocks(self._counts):
            probabilities[rows, : len(self._alpha)] = self._probabilities(rows)
        return Mixer(self._model.words, probabilities, self._alpha)

    def _probabilities(self, rows: Ints | slice) -> Doubles:
        """Return p(word | topic) for these words and every topic."""
        smoothing = (len(self._counts) - 1) * self._eta
        return np.asarray((self._counts[rows] + self._eta) / (self._totals + smoothing), np.float64)
