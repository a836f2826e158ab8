"""Co-occurrence counts, and the matrices made from them, the slow and obvious way."""

import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np


def pair_counts(sentences, window, symmetric=True, weighted=True):
    counts = defaultdict(Fraction)
    for sentence in sentences:
        for position, later in enumerate(sentence):
            for distance in range(1, min(window, position) + 1):
                earlier, amount = sentence[position - distance], Fraction(1, distance if weighted else 1)
                counts[earlier, later] += amount
                if symmetric:
                    counts[later, earlier] += amount
    return {pair: float(count) for pair, count in counts.items()}


def ppmi(sentences, words, window):
    """Word by context."""
    counts, totals, rows = pair_counts(sentences, window), Counter(), {word: row for row, word in enumerate(words)}
    for (word, _), count in counts.items():
        totals[word] += count
    everything, smoothed = sum(totals.values()), sum(total**0.75 for total in totals.values())
    matrix = np.zeros((len(words), len(words)))
    for (word, context), count in counts.items():
        chance = totals[word] / everything * totals[context] ** 0.75 / smoothed
        matrix[rows[word], rows[context]] = max(0, math.log(count / everything / chance))
    return matrix


def tfidf(sentences, words):
    """Word by line."""
    lines_with = Counter(word for sentence in sentences for word in set(sentence))
    matrix, rows = np.zeros((len(words), len(sentences))), {word: row for row, word in enumerate(words)}
    for line, sentence in enumerate(sentences):
        for word, count in Counter(sentence).items():
            matrix[rows[word], line] = (1 + math.log(count)) * math.log(len(sentences) / lines_with[word])
    return matrix


def random_sentences(words, lines, longest=12):
    """Some words are far more frequent than others, as in real text."""
    random = np.random.default_rng(words)
    lengths = random.integers(1, longest + 1, lines)
    return [[f"w{int(words * x**2)}" for x in random.random(length)] for length in lengths]
