"""What `-loss` decides for either learner: which output rows a line is scored against."""

import math

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.rows import zero_rows
from w2v.models.classifier.flags import Supervised
from w2v.sgd.private import Matrix
from w2v.sgd.sampling import noise_probabilities
from w2v.sgd.targets import Objective, huffman_paths

_REDRAWS = 20


class Loss:
    """The loss of some settings, for labels with these counts."""

    def __init__(self, settings: Supervised, label_counts: Ints) -> None:
        self.name, self._counts, labels = settings.loss, label_counts, len(label_counts)
        self.scores_all = self.name in ("softmax", "one-vs-all")
        self.negatives = settings.negative if self.name == "ns" else 0
        self.paths = huffman_paths(label_counts) if self.name == "hs" else np.zeros((0, 1), np.int32)
        self.targets = {"hs": math.log2(labels), "ns": settings.negative + 1}.get(self.name, labels)
        """About how many output rows a line is scored against."""
        self._noise = np.cumsum(noise_probabilities(label_counts, 0.5, 0))

    def updates_per_line(self) -> Doubles:
        """Return about how often an average line writes each output row."""
        counts = self._counts
        return counts / counts.sum() * self.targets if self.targets < len(counts) else np.ones(len(counts))

    def objective(self, outputs: Matrix) -> Objective:
        """Return the objective for one worker's view of the output rows."""
        filler = zero_rows(1, outputs.shared.shape[1])
        return Objective(outputs, outputs, self.paths, self.negatives, self.scores_all, 0, filler, None)

    def draw_negatives(self, offsets: Ints | Ids, labels: Ids, seed: list[int]) -> Ids:
        """Return a row of wrong labels for each line, whose right one is `labels[offsets[line]]`.

        A draw that is still the right label after several tries stays, and training skips it.
        """
        if not self.negatives:
            return np.zeros((len(offsets) - 1, 0), np.int32)
        answers, random = np.append(labels, 0)[offsets[:-1], None], np.random.default_rng(seed)
        negatives = np.repeat(answers.astype(np.int32), self.negatives, axis=1)
        for _ in range(_REDRAWS):
            if not (again := negatives == answers).any():
                break
            negatives[again] = np.searchsorted(self._noise[:-1], random.random(np.count_nonzero(again)))
        return negatives

    def converted(self, outputs: Floats) -> Floats:
        """Turn our output rows into fastText's, or back. It numbers a tree from the other end, and swaps the turns."""
        return np.vstack([-outputs[-2::-1], outputs[-1:]]) if len(self.paths) else outputs
