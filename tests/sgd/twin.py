"""word2vec's update in float64, written from the papers' formulas. It imports nothing from w2v."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Twin:
    inputs: np.ndarray
    outputs: np.ndarray
    nodes: np.ndarray
    parts: list
    """The rows of `inputs` whose mean is each word."""
    codes: list | None
    """Each word's (node, bit) pairs."""
    cbow: bool
    softmax: bool
    first_output: int = 1

    def hidden_vectors(self, context):
        groups = [self.parts[word] for word in context]
        return np.array(
            [self.inputs[rows].mean(axis=0) for rows in ([np.concatenate(groups)] if self.cbow else groups)]
        )

    def decisions(self, word, negatives):
        """(matrix, row, label) for each logistic regression."""
        decisions = [(self.nodes, node, 1 - bit) for node, bit in (self.codes[word] if self.codes else [])]
        if len(negatives):
            decisions += [(self.outputs, word, 1), *((self.outputs, noise, 0) for noise in negatives if noise != word)]
        return decisions

    def loss(self, context, word, negatives):
        total = 0.0
        for hidden in self.hidden_vectors(context):
            if self.softmax:
                total += np.logaddexp.reduce(self.outputs[self.first_output :] @ hidden) - self.outputs[word] @ hidden
            for matrix, row, label in self.decisions(word, negatives):
                total += np.logaddexp(0, (1 - 2 * label) * matrix[row] @ hidden)
        return total

    def update(self, context, word, negatives, rate, share=1):
        hiddens = self.hidden_vectors(context)
        errors, changes = np.zeros_like(hiddens), []
        for hidden, error in zip(hiddens, errors, strict=True):
            decisions = self.decisions(word, negatives)
            predicted = [1 / (1 + np.exp(-matrix[row] @ hidden)) for matrix, row, _ in decisions]
            if self.softmax:
                decisions = [(self.outputs, row, row == word) for row in range(self.first_output, len(self.outputs))]
                predicted = (
                    np.exp(self.outputs[self.first_output :] @ hidden)
                    / np.exp(self.outputs[self.first_output :] @ hidden).sum()
                )
            for (matrix, row, label), probability in zip(decisions, predicted, strict=True):
                error += rate * (label - probability) * matrix[row]
                changes.append((matrix, row, rate * (label - probability) * hidden))
        for matrix, row, change in changes:
            matrix[row] += change
        # Every row that went into a mean gets `share` of its error: all of it in the C tool.
        for index, context_word in enumerate(context):
            np.add.at(self.inputs, self.parts[context_word], share * errors[0 if self.cbow else index])
