"""The two loops of `w2v vectors`. Each returns whether every word had a vector."""

from collections import Counter

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.cli.answering import Printer, argument_words, line_batches, query_batches, split_words, unknown_words
from w2v.corpus.blocks import SENTENCE_END
from w2v.vectors.embeddings import Embeddings, shortened, vector_of
from w2v.vectors.search import unit


def print_word_vectors(printer: Printer, embeddings: Embeddings, arguments: list[str], as_json: bool) -> bool:
    all_known = True
    for queries in query_batches(arguments, embeddings, printer, "" if as_json else "Enter words (EXIT to break): "):
        words = [word for query in queries for word in query]
        unknown = set(unknown_words(embeddings, words))
        all_known = all_known and not unknown
        if as_json:
            for word in words:
                printer.json(word=word, vector=None if word in unknown else _listed(embeddings[word]))
        elif known := [word for word in words if word not in unknown]:
            printer.rows(known, np.array([embeddings[word] for word in known]))
    return all_known


def print_sentence_vectors(printer: Printer, embeddings: Embeddings, arguments: list[str], as_json: bool) -> bool:
    """Every line gets a vector, even an empty one or `EXIT`, so that line n of the output belongs to line n."""
    unknown: Counter[str] = Counter()
    batches = ([split_words(line, embeddings) for line in lines] for lines in line_batches(printer) if lines)
    for sentences in [[argument_words(arguments, embeddings)]] if arguments else batches:
        means = np.array([_mean_direction(embeddings, words, unknown) for words in sentences])
        if as_json:
            for words, mean in zip(sentences, means, strict=True):
                printer.json(sentence=" ".join(words), vector=_listed(mean))
        else:
            printer.rows(None, means)
    if unknown:
        commonest = ", ".join(shortened(word) for word, _ in unknown.most_common(5))
        report.warning(f"unknown words were left out of the means ({unknown.total():,} in all), such as {commonest}")
    return not unknown


def _mean_direction(embeddings: Embeddings, words: list[str], unknown: Counter[str]) -> Floats:
    """fastText's sentence vector: the mean of the unit vectors that are not zero."""
    vectors, weights = [], []
    for word, count in Counter(word for word in words if word != SENTENCE_END).items():
        if (vector := vector_of(embeddings, word)) is None:
            unknown[word] += count
        elif vector.any():
            vectors.append(vector)
            weights.append(count)
    if not vectors:
        return np.zeros(embeddings.matrix.shape[1], np.float32)
    return np.asarray(np.dot(weights, unit(np.array(vectors))) / sum(weights), np.float32)


def _listed(vector: Floats) -> list[float]:
    """With the fewest digits that give the same float32, not the 17 of a float64."""
    return [float(text) for text in vector.astype(str)]
