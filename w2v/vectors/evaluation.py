"""Scoring vectors on analogy questions and on word pairs that people have rated."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error
from w2v.vectors.search import Rows, unit
from w2v.vectors.sentences import Pooler, Whitening
from w2v.vectors.word_vectors import WordVectors, vector_of, word_index

_QUESTIONS_AT_ONCE = 512
_CANDIDATES_AT_ONCE = 1 << 15
_GENSIM_ANSWERS = 5
"""gensim looks at the five best rows, and counts a miss if all are other casings of the question's words."""
_TAGGED = re.compile(r".+-[nvjar]")
"""A word with its part of speech, as in the lemma forms of MEN and HyperLex: `sun-n`."""


class Section(NamedTuple):
    """A named group of analogy questions."""

    name: str
    questions: list[list[str]]
    """Each is a, b, c, d: a is to b as c is to d."""


class AnalogyScore(NamedTuple):
    """How many of some questions were answered correctly."""

    right: int
    seen: int
    """The questions whose four words are all known."""
    total: int

    @classmethod
    def sum(cls, scores: Sequence["AnalogyScore"]) -> "AnalogyScore":
        """Return the total of several scores."""
        return cls(*map(sum, zip((0, 0, 0), *scores, strict=True)))

    @property
    def accuracy(self) -> float | None:
        return self.right / self.seen if self.seen else None


class Pair(NamedTuple):
    """Two words or sentences, with the similarity that people gave them."""

    first: str
    second: str
    score: float


class Correlation(NamedTuple):
    """How well cosines follow people's scores, over the `seen` pairs out of `total`."""

    spearman: float
    pearson: float
    seen: int
    total: int


def score_analogies(vectors: WordVectors, sections: Sequence[Section]) -> list[AnalogyScore]:
    """Return a score for each section, by the rules of C `compute-accuracy` (Mikolov et al. 2013).

    As in gensim, a word of the question is no answer in any letter case.
    """
    rows = _folded_rows(vectors)
    earliest = [rows[_folded(word)] for word in vectors.words]
    casings = defaultdict[int, list[int]](list)
    for row, first in enumerate(earliest):
        if row != first:
            casings[first].append(row)
    asked = [
        (number, *(rows.get(_folded(word), -1) for word in question))
        for number, section in enumerate(sections)
        for question in section.questions
    ]
    seen = np.array([question for question in asked if -1 not in question], np.intp).reshape(-1, 5)
    if not len(seen):
        raise Error(
            f"none of the {len(asked):,} questions has all its words among the {len(vectors):,} vectors; "
            "use questions in their language, or more vectors"
        )
    section_of, given, expected = seen[:, 0], seen[:, 1:4], seen[:, 4]
    predicted = _predict(vectors.matrix, given, casings, word_index(vectors, SENTENCE_END))
    right = np.array([earliest[row] if row >= 0 else -1 for row in predicted]) == expected
    return [
        AnalogyScore(int(right[section_of == number].sum()), int((section_of == number).sum()), len(section.questions))
        for number, section in enumerate(sections)
    ]


def accuracy_record(sections: Sequence[Section], scores: Sequence[AnalogyScore]) -> dict[str, Any]:
    """Return the scores as the JSON of `w2v accuracy` has them."""

    def fields(score: AnalogyScore) -> dict[str, Any]:
        return {"accuracy": score.accuracy, **score._asdict()}

    named = [{"name": section.name, **fields(score)} for section, score in zip(sections, scores, strict=True)]
    return {**fields(AnalogyScore.sum(scores)), "sections": named}


def _predict(matrix: Floats, given: Rows, casings: Mapping[int, list[int]], excluded: int | None) -> Rows:
    """Return, for each (a, b, c) in `given`, the other row with the best positive cosine with b - a + c, or -1.

    That ranks as cos b - cos a + cos c does. Neighbouring questions share most of their words, so computing each
    word's cosines once saves most of the multiplications. The row `excluded` is never an answer, and neither are the
    `casings` of a, b and c: the later rows whose words differ from theirs only in letter case.
    """
    others = [[other for row in set(question) for other in casings.get(row, ())] for question in given.tolist()]
    best_rows, best_scores = np.full(len(given), -1, np.intp), np.zeros(len(given), np.float32)
    for first in range(0, len(matrix), _CANDIDATES_AT_ONCE):
        candidates = unit(matrix[first : first + _CANDIDATES_AT_ONCE])
        if excluded is not None and 0 <= excluded - first < len(candidates):
            candidates[excluded - first] = 0
        scores = np.empty(len(candidates), np.float32)
        for start in range(0, len(given), _QUESTIONS_AT_ONCE):
            questions = given[start : start + _QUESTIONS_AT_ONCE]
            words = np.unique(questions)
            cosines = dict(zip(words.tolist(), unit(matrix[words]) @ candidates.T, strict=True))
            for number, (a, b, c) in enumerate(questions.tolist(), start):
                np.subtract(cosines[b], cosines[a], out=scores)
                scores += cosines[c]
                scores[[row - first for row in (a, b, c, *others[number]) if 0 <= row - first < len(scores)]] = 0
                if scores[winner := scores.argmax()] > best_scores[number]:
                    best_rows[number], best_scores[number] = first + winner, scores[winner]
    for number, rows in enumerate(others):
        if len(rows) >= _GENSIM_ANSWERS:
            direction = np.dot((-1, 1, 1), unit(matrix[given[number]]))
            if np.count_nonzero(unit(matrix[rows]) @ direction > best_scores[number]) >= _GENSIM_ANSWERS:
                best_rows[number] = -1
    return best_rows


def score_pairs(vectors: WordVectors, pairs: Sequence[Pair]) -> Correlation:
    """Return how well cosines follow the scores, over the pairs whose words both have a vector."""
    rows = _folded_rows(vectors)
    words = {word for pair in pairs for word in pair[:2]}
    if words and all(map(_TAGGED.fullmatch, words)) and not any(_folded(word) in rows for word in words):
        report.summary(f"The vectors have no parts of speech, so {pairs[0].first} is taken as {pairs[0].first[:-2]}")
        pairs = [Pair(first[:-2], second[:-2], score) for first, second, score in pairs]

    def stored(word: str) -> str:
        return vectors.words[rows[_folded(word)]] if _folded(word) in rows else word

    respelled = [(stored(first), stored(second), score) for first, second, score in pairs]
    seen = [pair for pair in respelled if all(vector_of(vectors, word) is not None for word in pair[:2])]
    cosines = np.array([vectors.similarity(first, second) for first, second, _ in seen])
    return _correlation(cosines, np.array([score for _, _, score in seen]), len(pairs))


def with_sentences(prepare: Callable[[list[str]], list[str]], pairs: Sequence[Pair]) -> list[Pair]:
    """Return the pairs with their sentences as `prepare` gives them."""
    firsts, seconds = prepare([pair.first for pair in pairs]), prepare([pair.second for pair in pairs])
    return list(map(Pair, firsts, seconds, (pair.score for pair in pairs)))


def score_sentence_pairs(vectors: WordVectors, whitening: Whitening | None, pairs: Sequence[Pair]) -> Correlation:
    """Return how well cosines follow the scores, over the pairs of sentences that both have a known word."""
    rows, pooler = _folded_rows(vectors), Pooler(vectors, whitening)

    def stored(word: str) -> str:
        return word if word in vectors or _folded(word) not in rows else vectors.words[rows[_folded(word)]]

    firsts, seconds = (
        unit(pooler.embed([list(map(stored, str(pair[side]).split())) for pair in pairs])) for side in (0, 1)
    )
    pooler.warn_of_unknown_words()
    seen = firsts.any(axis=1) & seconds.any(axis=1)
    cosines = np.einsum("ij,ij->i", firsts, seconds, dtype=np.float64)
    return _correlation(cosines[seen], np.array([pair.score for pair in pairs])[seen], len(pairs))


def _correlation(cosines: NDArray[np.float64], scores: NDArray[np.float64], total: int) -> Correlation:
    if len(scores) < 2:
        raise Error(f"the vectors know {len(scores)} of the {total:,} pairs, and a correlation needs at least 2")
    if not np.ptp(cosines) or not np.ptp(scores):
        same = "cosine" if np.ptp(scores) else "score"
        raise Error(f"all {len(scores):,} known pairs have the same {same}, so there is no correlation")
    spearman = np.corrcoef(_ranks(cosines), _ranks(scores))[0, 1]
    return Correlation(float(spearman), float(np.corrcoef(cosines, scores)[0, 1]), len(scores), total)


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each value's rank, where equal values share the mean of theirs. Importing SciPy would take longer."""
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: NDArray[np.float64] = (np.cumsum(counts) - (counts - 1) / 2)[groups]
    return ranks


def _folded_rows(vectors: WordVectors) -> dict[str, int]:
    """Map each case-folded word to the earliest row that has it, as the C tool and gensim do."""
    return {_folded(vectors.words[row]): row for row in reversed(range(len(vectors)))}


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word).upper()
