"""The SVM's kernel: stochastic gradient descent on the squared hinge loss, one label against the rest.

    x = (1 + ln count) * weight, scaled to length 1     for each feature of a line
    s = O Σ x_f row_f                                   a score for each label
    loss = Σ max(0, 1 - y s)²                           with y = 1 for the line's labels, and -1 for the others

Dropping features at random keeps it from overfitting (Wager, Wang and Liang 2013). A row usually has a number for each
label, and O is the identity. Otherwise O is learned too.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.files import OpenFile, read_at
from w2v.jit.functions import maximum
from w2v.jit.operations import keep_rolled, part
from w2v.jit.random import below, next_bits, random_bits
from w2v.jit.rows import address, prefetch_row
from w2v.jit.simd import LANES, load, splat, store, total
from w2v.learner import ChunkQueue, add_stats, take_chunk
from w2v.models.classifier.bags import Bags, is_held_out, labels_and_entries
from w2v.models.classifier.losses import draw_negatives
from w2v.models.classifier.schedule import Epoch
from w2v.sgd.hot_rows import Matrix, pull, push, worker_row
from w2v.sgd.targets import Objective, Targets, list_targets

_TERM_FREQUENCIES = (1 + np.log(np.maximum(np.arange(1024), 1))).astype(np.float32)
_OUTPUT_RATE = 0.1
"""The output rows' rate, as a share of the input rows'."""
_PREFETCHED_FLOATS = 64


class Chunks(NamedTuple):
    """The chunks to train on, and one worker's space for any of them."""

    file: OpenFile
    spans: Ints
    """Where each chunk starts and ends in the file."""
    held_out: tuple[int, int]
    """The range of lots whose lines are skipped."""
    words: int
    """The tokens of an epoch, which the chunks share equally in the progress that they report."""
    bags: Bags
    order: Ids


class State(NamedTuple):
    """One worker's view of the model, and its space for one line."""

    inputs: Matrix
    weights: Floats
    objective: Objective
    noise: Doubles
    learns_outputs: bool
    bias: float
    """What is added to every score if the outputs are learned."""
    dropout: float
    floats: int
    """The columns of a row that are in use, in whole vectors."""
    targets: Targets
    negatives: Ids
    addresses: Ints
    values: Floats
    hidden: Floats
    change: Floats


@kernel
def train(queue: ChunkQueue, epoch: Epoch, chunks: Chunks, state: State) -> None:
    """Take chunk after chunk from the queue, and take a step for each of its lines, in a random order."""
    bags, order, count = chunks.bags, chunks.order, len(chunks.spans)
    if state.objective.softmax:  # A list of all labels is made once, and then only its signs change.
        list_targets(state.objective, -1, state.negatives, state.targets, 0)
    while True:
        index = take_chunk(queue)
        if index < 0:
            return
        start, stop = chunks.spans[epoch.order[index], 0], chunks.spans[epoch.order[index], 1]
        read_at(chunks.file, start, part(bags, 0, stop - start))
        lines, key, loss = 0, random_bits(epoch.key, index), 0.0
        for line in range(bags[0]):
            order[lines] = line
            lines += not is_held_out(bags, line, chunks.held_out)
        for matrix in (state.inputs, state.objective.outputs):
            pull(matrix)
        for step in range(lines):
            bits = random_bits(key, step)
            drawn = step + below(bits, lines - step)
            labels, entries = labels_and_entries(bags, order[drawn])
            order[drawn] = order[step]
            loss += _step(state, labels, entries, bits, np.float32(epoch.rate - epoch.decay * (index + step / lines)))
        for matrix in (state.inputs, state.objective.outputs):
            push(matrix, epoch.rate, 1.0)
        add_stats(queue, chunks.words * (index + 1) // count - chunks.words * index // count, lines, loss)


@inlined
def _step(state: State, labels: Ids, entries: Ids, bits: np.uint64, rate: np.float32) -> float:
    """Learn from one line, and return its loss."""
    objective, signs, addresses, values = state.objective, state.targets.signs, state.addresses, state.values
    count = _list_features(state, entries, bits)
    for column in range(0, state.floats, LANES):
        sums = splat(0)
        for index in range(count):
            sums += values[np.uint64(index)] * load(addresses[np.uint64(index)], column)
        store(address(state.hidden), column, sums)

    if objective.softmax:
        targets = len(objective.outputs.shared)
    else:
        drawn = below(random_bits(bits, -1), len(labels))
        labels[0], labels[drawn] = labels[drawn], labels[0]
        draw_negatives(state.noise, bits, labels, state.negatives)
        targets = list_targets(objective, labels[0], state.negatives, state.targets, 0)
    answers = part(labels, 0, len(labels) if objective.softmax else 0)
    for answer in answers:
        signs[answer] = 1
    loss = _update_outputs(state, targets, rate) if state.learns_outputs else _compare_scores(state, rate)
    for answer in answers:
        signs[answer] = -1

    for index in range(count if loss else 0):
        add_scaled(addresses[np.uint64(index)], values[np.uint64(index)], address(state.change), state.floats)
    return loss


@inlined
def _list_features(state: State, entries: Ids, bits: np.uint64) -> int:
    """Write the address and the x of each feature that dropout leaves of a line, and return their number."""
    addresses, values = state.addresses, state.values
    count, squares, limit = 0, np.float32(0), np.uint64(state.dropout * 2**32)
    for entry in range(0, len(entries), 2):
        row, repeats = entries[np.uint64(entry)], min(entries[np.uint64(entry + 1)], len(_TERM_FREQUENCIES) - 1)
        value = state.weights[np.uint32(row)] * _TERM_FREQUENCIES[np.uint32(repeats)]
        squares += value * value
        bits = next_bits(bits)
        addresses[np.uint64(count)], values[np.uint64(count)] = row, value
        count += (bits >> np.uint64(32) >= limit) & (value > 0)
    factor = np.float32(1 / (np.sqrt(squares) * (1 - state.dropout)))
    for index in range(np.uint64(count)):
        addresses[index] = worker_row(state.inputs, addresses[index])
        values[index] *= factor
        prefetch_row(addresses[index], min(state.floats, _PREFETCHED_FLOATS))
    return count


@inlined
def _compare_scores(state: State, rate: np.float32) -> float:
    """Write the step for a hidden vector that is the scores themselves to `state.change`, and return the loss."""
    loss = splat(0)
    for column in range(0, state.floats, LANES):
        signs = load(address(state.targets.signs), column)
        errors = signs * maximum(1 - signs * load(address(state.hidden), column), splat(0))
        store(address(state.change), column, rate * errors)
        loss += errors * errors
    return float(total(loss))


@inlined
def _update_outputs(state: State, targets: int, rate: np.float32) -> float:
    """Update the first `targets` output rows, write the hidden vector's step to `state.change`, and return the loss.

    Long vectors would multiply the effect of a step on the scores, so both steps are shortened to make up for that.
    """
    hidden, change, floats, loss = address(state.hidden), address(state.change), state.floats, 0.0
    output_rate = _OUTPUT_RATE * rate / max(_dot(hidden, hidden, floats), 1)
    state.change[:] = 0
    for target in range(targets):
        row, sign = state.targets.rows[target], state.targets.signs[target]
        error = sign * (1 - sign * (_dot(row, hidden, floats) + state.bias))
        if sign * error > 0:
            loss += error * error
            add_scaled(change, error, row, floats)
            add_scaled(row, output_rate * error, hidden, floats)
    step = splat(rate * loss / max(_dot(change, change, floats), loss, 1e-30))
    for column in range(0, floats, LANES):
        store(change, column, step * load(change, column))
    return loss


@inlined
def _dot(one: int, other: int, floats: int) -> float:
    products = splat(0)
    for column in range(0, floats, LANES):
        keep_rolled()
        products += load(one, column) * load(other, column)
    return float(total(products))


@inlined
def add_scaled(row: int, factor: float, other: int, floats: int) -> None:
    """Add `factor` times the `other` row to a row."""
    for column in range(0, floats, LANES):
        keep_rolled()
        store(row, column, load(row, column) + factor * load(other, column))
