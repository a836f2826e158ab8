"""`-init`, which continues training from an earlier model or from any vectors."""

import dataclasses
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Floats, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.corpus import Corpus
from w2v.corpus.subwords import compose
from w2v.corpus.vocabulary import NO_RARE_WORDS, RareWords, Vocabulary
from w2v.errors import UsageError
from w2v.formats.loading import read_model
from w2v.model import Array, LazyArrays, Model
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.weights import Weights
from w2v.settings.general import Decoding
from w2v.streams import utf8_only

_OBJECTIVE = {"hs", "negative", "softmax"}
"""These flags describe one choice, so a user who gives any of them inherits none."""
_INHERITED = _OBJECTIVE | {"cbow", "window", "context", "sample", "ns_exponent", "share_negatives", "vectors"}
_INHERITED |= {"preset", "attention"}
_SUBWORDS = ("minn", "maxn", "bucket")
_ROWS_AT_ONCE = 10_000
_SHARE_FOR_THE_FULL_RATE = 0.4


class WarmStart:
    """The model of `-init`. It gives a new run its first words, its default settings and its first weights."""

    def __init__(self, path: str, model: Model | None = None) -> None:
        """Read the model at `path`, unless a Python caller has given the `model`."""
        self._path = path
        with utf8_only("convert it with w2v convert -encoding"):
            self.model = dataclasses.replace(model or read_model(path, Decoding()), run=None)
        if self.model.has_dictionary:  # Of a classifier or a quantised model, only the word vectors carry over.
            kept = {name: value for name, value in self.model.settings.items() if name == "tokenize"}
            self.model = dataclasses.replace(self.model, settings=kept, arrays={"vectors": self.model.vectors})
        arrays = self.model.arrays
        self.rare = RareWords(arrays["rare_words"], arrays["rare_counts"]) if "rare_words" in arrays else NO_RARE_WORDS
        self._size = self.model.vectors.shape[1]
        self._is_word2vec = self.model.kind == "word2vec"
        others = [row for row, word in enumerate(self.model.words) if word != SENTENCE_END]
        end = self.model.words.index(SENTENCE_END) if len(others) < len(self.model.words) else None
        self._old_rows = np.array(others if end is None else [end, *others], np.int64)
        self._new_rows = np.arange(len(self._old_rows)) + (1 if end is None else 0)
        """`</s>` has to be row 0. The other old words keep their order after it."""
        counts = np.zeros(len(others) + 1, np.int64)
        counts[self._new_rows] = self.model.counts[self._old_rows]
        self.vocabulary = Vocabulary([SENTENCE_END, *(self.model.words[row] for row in others)], counts)

    def settings(self, given: Word2VecSettings) -> Word2VecSettings:
        """Return the user's flags, with the model's own in place of the defaults."""
        stored = self.model.settings if self._is_word2vec else {}
        fixed: dict[str, Any] = {"size": self._size}
        if self.model.has_subwords:
            fixed |= {name: stored[name] for name in _SUBWORDS}
        for name, value in fixed.items():
            if name in given.given and getattr(given, name) != value:
                raise UsageError(
                    f"{self._path} has {given.spelled(name)} {value}, which cannot change; leave the flag out"
                )
        overridden = given.given | (_OBJECTIVE if given.given & _OBJECTIVE else set())
        inherited = {name: stored[name] for name in (_INHERITED - overridden) & stored.keys()}
        settings = dataclasses.replace(given, **inherited, **fixed)
        if "preset" not in given.given and (settings.softmax or settings.device != "cpu"):
            settings = dataclasses.replace(settings, preset="classic")
        settings = settings.with_preset(() if "preset" in given.given else inherited)
        settings.check_mode()
        if (old_words := len(self.vocabulary) - 1) > (settings.max_vocab or old_words):
            raise UsageError(
                f"an update keeps all {old_words:,} words of {self._path}; pass -max-vocab {old_words} or more"
            )
        if len(self.rare.counts) and not settings.keep_rare:
            report.warning(
                f"{self._path} holds {len(self.rare.counts):,} words under -min-count, which this update counts and "
                "then leaves out; pass -keep-rare 1 to keep them"
            )
        return settings

    def paced(self, settings: Word2VecSettings, corpus: Corpus) -> tuple[Word2VecSettings, Floats | None]:
        """Return the settings with the rate of this update, and for each word a factor on that rate.

        At the usual rate, a little text would undo what much has taught. So unless `-alpha` is given, the rate follows
        the text's share of all that the model has seen. A word that is new, or mostly new, is raised to its own share.
        The nodes of a tree start at zero, so they keep the usual rate and only the words are slowed.
        """
        totals = corpus.vocabulary.counts
        share = corpus.words / totals[1:].sum()
        if "alpha" in settings.given or (pace := share / _SHARE_FOR_THE_FULL_RATE) >= 1:
            return settings, None
        own_pace = np.clip(corpus.counts / np.maximum(totals, 1) / _SHARE_FOR_THE_FULL_RATE, pace, 1)
        own_pace[len(self.vocabulary) :] = 1
        rate = float(f"{settings.rate * pace:.3g}")
        report.summary(f"This is {share:.2%} of all the text seen, so old words learn at a rate of {rate:g}")
        if settings.uses_tree:
            return settings, own_pace.astype(np.float32)
        return dataclasses.replace(settings, alpha=rate), (own_pace / pace).astype(np.float32)

    def fingerprint(self) -> str:
        """Return a checksum of the old vectors, by which a checkpoint recognises its `-init`."""
        return f"{zlib.crc32(np.ascontiguousarray(self.model.vectors).data):08x}"

    def unchanged(self, settings: Word2VecSettings) -> Model:
        """Return the old model untrained, but with the vectors that this run's `-vectors` asks for."""
        old = self.model
        if len(self.rare.counts):
            kept = {name: old.unread(name) for name in old.arrays if settings.keep_rare or "rare_" not in name}
            stored = {**old.settings, "keep_rare": settings.keep_rare}
            old = dataclasses.replace(old, settings=stored, arrays=LazyArrays(kept))
        if settings.vectors == (old.settings.get("vectors", "input") if self._is_word2vec else "input"):
            return old
        learned = {name: array for name, array in old.arrays.items() if self._is_word2vec and name != "vectors"}
        arrays = {"inputs": old.vectors, "outputs": np.zeros_like(old.vectors), **learned}
        flags = old.settings if self._is_word2vec else settings.stored() | {"maxn": 0}
        bare = Model(old.words, old.counts, {**flags, "vectors": settings.vectors}, arrays)
        return bare.finished(self._old_input_vectors())

    def fill(self, weights: Weights) -> None:
        """Copy in what the old model learned. The tree's nodes start at zero, since new counts make a new tree."""
        old, words = self.model, len(weights.parts.offsets) - 1
        inputs = weights.inputs[:, : weights.size]
        _copy(inputs, self._new_rows, old.unread("inputs") if self._is_word2vec else old.vectors, self._old_rows)
        if self._is_word2vec and "outputs" in old.arrays and len(weights.outputs):
            _copy(weights.outputs[:, : weights.size], self._new_rows, old.arrays["outputs"], self._old_rows)
        if "attention" in old.arrays and len(weights.keys):
            keys, window = old.arrays["attention"], weights.window
            before, both = keys.shape[1] // 2, min(keys.shape[1] // 2, window)
            shared_offsets = keys[:, before - both : before + both]
            _copy(weights.keys[:, window - both : window + both], self._new_rows, shared_offsets, self._old_rows)
        if old.has_subwords:
            shared = np.flatnonzero(weights.rows_of_first(len(self.vocabulary))[words:])
            buckets = weights.buckets[shared]
            indices = np.searchsorted(old.arrays["buckets"], buckets) if "buckets" in old.arrays else buckets
            _copy(inputs, words + shared, old.unread("inputs"), len(old.words) + indices.astype(np.int64))
        else:
            self.restore(weights, np.ones(words, np.bool_))

    def restore(self, weights: Weights, which: NDArray[np.bool_]) -> Floats:
        """Give the old words among `which` their old input vectors again, and return every word's.

        A word shares its n-grams with others, so training them moves it too. Its own row takes up the difference.
        """
        inputs = weights.inputs[:, : weights.size]
        if not len(weights.buckets):
            return inputs
        chosen = which[self._new_rows]
        rows, wanted = self._new_rows[chosen], self._old_input_vectors()[self._old_rows[chosen]]
        inputs[rows] = 0
        vectors = compose(inputs, weights.parts)
        inputs[rows] = np.diff(weights.parts.offsets)[rows, None].astype(np.float32) * (wanted - vectors[rows])
        vectors[rows] = wanted
        return vectors

    def _old_input_vectors(self) -> Floats:
        return self.model.input_vectors().matrix if self._is_word2vec else self.model.vectors


def _copy(target: Floats, target_rows: Ints, source: Array, source_rows: Ints) -> None:
    """Copy some rows of `source` to rows of `target`, a block at a time."""
    for start in range(0, len(target_rows), _ROWS_AT_ONCE):
        target[target_rows[start : start + _ROWS_AT_ONCE]] = source[source_rows[start : start + _ROWS_AT_ONCE]]
