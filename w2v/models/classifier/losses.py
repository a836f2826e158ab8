"""What `-loss` decides for either learner: which output rows a line is scored against."""

import math

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.compiler import inlined
from w2v.jit.random import random_bits
from w2v.jit.rows import zero_rows
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.lines import holds
from w2v.sgd.hot_rows import Matrix
from w2v.sgd.sampling import noise_probabilities
from w2v.sgd.targets import Objective, huffman_paths

_REDRAWS = 20


class Loss:
    """The loss of some settings, for labels with these counts."""

    def __init__(self, settings: Supervised, label_counts: Ints) -> None:
        self.name, self._counts, labels = settings.loss, label_counts, len(label_counts)
        self.scores_all = self.name in ("softmax", "one-vs-all")
        self.has_sigmoids = self.name in ("one-vs-all", "ns")
        """Whether each label has a probability of its own."""
        self.negatives = settings.negative if self.name == "ns" else 0
        self.paths = huffman_paths(label_counts) if self.name == "hs" else np.zeros((0, 1), np.int32)
        self.targets = {"hs": math.log2(labels), "ns": settings.negative + 1}.get(self.name, labels)
        """About how many output rows a line is scored against."""
        self.bias = 0.0 if self.name == "hs" else 2 / self.targets - 1
        """The mean sign of those rows. An SVM that learns them adds it to every score, and so saves a dimension."""
        self.noise = np.cumsum(noise_probabilities(label_counts, 0.5, 0))[:-1]
        """The bounds between the labels' shares of the negatives."""

    def updates_per_line(self) -> Doubles:
        """Return about how often an average line writes each output row."""
        counts = self._counts
        return counts / counts.sum() * self.targets if self.targets < len(counts) else np.ones(len(counts))

    def objective(self, outputs: Matrix) -> Objective:
        """Return the objective for one worker's view of the output rows."""
        filler = zero_rows(1, outputs.shared.shape[1])
        return Objective(outputs, outputs, self.paths, self.negatives, self.scores_all, 0, filler, None)

    def converted(self, outputs: Floats) -> Floats:
        """Turn our output rows into fastText's, or back. It numbers a tree from the other end, and swaps the turns."""
        return np.vstack([-outputs[-2::-1], outputs[-1:]]) if len(self.paths) else outputs


@inlined
def draw_negatives(noise: Doubles, key: np.uint64, answers: Ids, negatives: Ids) -> None:
    """Fill `negatives` with labels that are not among `answers`.

    A place for which several draws find none gets the first answer, which training skips.
    """
    for place in range(len(negatives)):
        negatives[place] = answers[0]
        for draw in range(_REDRAWS):
            label, end, point = 0, len(noise), random_bits(key, place * _REDRAWS + draw) / 2.0**64
            while label < end:  # Numba's own binary search would need its memory manager.
                middle = (label + end) // 2
                label, end = (middle + 1, end) if noise[middle] < point else (label, middle)
            if not holds(answers, label):
                negatives[place] = label
                break
