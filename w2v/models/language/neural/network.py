"""The network and its gradients, as matrix products on a minibatch.

    x = the vectors of the previous words, joined         a sentence is padded with </s>
    z = tanh(x H + d) P
    p(word) = softmax(z · its vector + its bias)

A word has one vector as input and as output (Press and Wolf 2017), which halves what a small corpus has to teach.
Training estimates the softmax's sum from a sample of words (Bengio and Senécal 2008). Scoring never does.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ids, Ints

_SCORES_AT_ONCE = 1 << 19


class Weights(NamedTuple):
    """The parameters, by their names in a model file."""

    vectors: Floats
    biases: Floats
    hidden: Floats
    hidden_biases: Floats
    projection: Floats

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]]) -> "Weights":
        """Return the network of a model."""
        return cls(*(arrays[name] for name in cls._fields))


class Minibatch(NamedTuple):
    """Some examples, and what is random about their step."""

    contexts: Ids
    targets: Ids
    sample: Ids
    """The words that stand in for all others in the softmax's sum."""
    log_weights: Floats
    """ln of how many words each of the sample stands for."""
    input_mask: Floats
    hidden_mask: Floats
    """Dropout's factors (Srivastava et al. 2014)."""


def contexts_at(tokens: Ids, positions: Ints, length: int) -> Ids:
    """Return the words before each position, nearest first, with 0 from the start of its sentence on."""
    before = positions[:, None] - np.arange(1, length + 1)
    words = np.where(before < 0, 0, tokens[np.maximum(before, 0)])
    return np.asarray(words * np.logical_and.accumulate(words > 0, axis=1), np.int32)


def gradients(network: Weights, batch: Minibatch) -> tuple[float, Ids, Weights]:
    """Return the batch's total loss, some words, and the gradients.

    Those of `vectors` have a row for each of the words, and those of `biases` for the first ones. Words repeat.
    """
    targets, sampled = network.vectors[batch.targets], network.vectors[batch.sample]
    inputs = network.vectors[batch.contexts].reshape(len(targets), -1) * batch.input_mask
    units = np.tanh(inputs @ network.hidden + network.hidden_biases)
    kept = units * batch.hidden_mask
    predicted = kept @ network.projection

    right = np.einsum("ij,ij->i", predicted, targets) + network.biases[batch.targets]
    softmax = predicted @ sampled.T
    softmax += network.biases[batch.sample] + batch.log_weights
    softmax[batch.targets[:, None] == batch.sample] = -np.inf  # The target counts once, and exactly.
    highest = np.maximum(softmax.max(axis=1), right)
    softmax -= highest[:, None]
    np.exp(softmax, out=softmax)
    totals = softmax.sum(axis=1) + np.exp(right - highest)
    softmax /= totals[:, None]
    losses = np.log(totals) + highest - right
    to_right = np.expm1(-losses)

    to_predicted = softmax @ sampled + to_right[:, None] * targets
    to_units = (to_predicted @ network.projection.T) * batch.hidden_mask * (1 - units * units)
    to_inputs = (to_units @ network.hidden.T) * batch.input_mask
    words = np.concatenate([batch.targets, batch.sample, batch.contexts.ravel()])
    vectors = np.concatenate(
        [to_right[:, None] * predicted, softmax.T @ predicted, to_inputs.reshape(-1, targets.shape[1])]
    )
    biases = np.concatenate([to_right, softmax.sum(axis=0)])
    return (
        float(losses.sum()),
        words,
        Weights(vectors, biases, inputs.T @ to_units, to_units.sum(axis=0), kept.T @ to_predicted),
    )


def log_probabilities(network: Weights, tokens: Ids, positions: Ints) -> Doubles:
    """Return ln p of the token at each position, normalised over the whole vocabulary. 0 ends a sentence."""
    found, length = np.empty(len(positions)), len(network.hidden) // network.vectors.shape[1]
    rows, words = 256, _SCORES_AT_ONCE // 256
    for start in range(0, len(positions), rows):
        some = positions[start : start + rows]
        inputs = network.vectors[contexts_at(tokens, some, length)].reshape(len(some), -1)
        predicted = np.tanh(inputs @ network.hidden + network.hidden_biases) @ network.projection
        normalizers = np.full(len(some), -np.inf)
        for first in range(0, len(network.vectors), words):
            scores = predicted @ network.vectors[first : first + words].T
            scores += network.biases[first : first + words]
            highest = scores.max(axis=1)
            scores -= highest[:, None]
            normalizers = np.logaddexp(normalizers, highest + np.log(np.exp(scores, out=scores).sum(axis=1)))
        right = np.einsum("ij,ij->i", predicted, network.vectors[tokens[some]]) + network.biases[tokens[some]]
        found[start : start + rows] = np.minimum(right - normalizers, 0)
    return found
