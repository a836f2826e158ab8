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
    input_rates: np.ndarray | None = None
    """Each word's factor on the rate."""
    output_rates: np.ndarray | None = None
    depth_rates: np.ndarray | None = None
    keys: np.ndarray | None = None
    """For attention: each word's score at each offset, with those that all words share in row 0."""
    in_turn: bool = True
    """Whether a lone input finds a target that was drawn twice already moved, as it does in the C tool."""

    def attention(self, context, columns):
        weights = np.exp(self.keys[context, columns] + self.keys[0, columns])
        return weights / weights.sum()

    def word_vectors(self, context):
        return np.array([self.inputs[self.parts[word]].mean(axis=0) for word in context])

    def hidden_vectors(self, context, columns):
        if self.keys is not None:
            return np.array([self.attention(context, columns) @ self.word_vectors(context)])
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

    def loss(self, context, word, negatives, columns=None):
        total = 0.0
        for hidden in self.hidden_vectors(context, columns):
            if self.softmax:
                total += np.logaddexp.reduce(self.outputs[self.first_output :] @ hidden) - self.outputs[word] @ hidden
            for matrix, row, label in self.decisions(word, negatives):
                total += np.logaddexp(0, (1 - 2 * label) * matrix[row] @ hidden)
        return total

    def update(self, context, word, negatives, rate, share=1, columns=None):
        self.apply(self.changes(context, word, negatives, rate, share, columns))

    def apply(self, changes):
        for matrix, rows, change in changes:
            np.add.at(matrix, rows, change)

    def changes(self, context, word, negatives, rate, share=1, columns=None):
        """(matrix, rows, change) for everything that one example moves."""
        hiddens = self.hidden_vectors(context, columns)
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
            for depth, ((matrix, row, label), probability) in enumerate(zip(decisions, predicted, strict=True)):
                earlier = changes if self.in_turn and len(hiddens) == 1 else []
                moved = sum(step for other, at, step in earlier if other is matrix and at == row)
                error += rate * (label - probability) * (matrix[row] + moved)
                own = self.output_rates[row] if matrix is self.outputs and self.output_rates is not None else 1
                own *= self.depth_rates[depth] if matrix is self.nodes and self.depth_rates is not None else 1
                changes.append((matrix, row, own * rate * (label - probability) * hidden))
        # Every row that went into a mean gets `share` of its error: all of it in the C tool.
        shares = share * (np.ones(len(context)) if self.input_rates is None else self.input_rates[context])
        if self.keys is not None:
            weights = self.attention(context, columns)
            slopes = weights * ((self.word_vectors(context) - hiddens[0]) @ errors[0])
            changes += [(self.keys, (context, columns), slopes), (self.keys, (0, columns), slopes)]
            shares *= weights * len(context)
        for index, context_word in enumerate(context):
            changes.append((self.inputs, self.parts[context_word], shares[index] * errors[0 if self.cbow else index]))
        return changes
