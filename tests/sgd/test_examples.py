"""The driver for explicit examples, against the float64 twin. No corpus, setting or model is involved."""

import numpy as np
import pytest

from tests.sgd.twin import Twin
from w2v.jit.compiler import kernel
from w2v.jit.rows import zero_rows
from w2v.jit.strips import width_of
from w2v.sgd.examples import Examples, new_trainer, train_examples
from w2v.sgd.hot_rows import worker_matrix
from w2v.sgd.targets import Objective, huffman_paths

INPUTS, OUTPUTS, SIZE = 50, 40, 12
OBJECTIVES = {
    "negatives": {"negatives": 5},
    "tree": {"tree": True},
    "both": {"negatives": 40, "tree": True},
    "softmax": {"softmax": True},
}


def network(negatives=0, tree=False, softmax=False):
    random, floats = np.random.default_rng(0), width_of(SIZE).floats
    inputs, outputs, nodes = matrices = [zero_rows(rows, floats) for rows in (INPUTS, OUTPUTS, OUTPUTS - 1)]
    for matrix in matrices:
        matrix[:, :SIZE] = random.normal(size=(len(matrix), SIZE)) * SIZE**-0.25
    paths = huffman_paths(np.arange(OUTPUTS, 0, -1) ** 2) if tree else np.zeros((0, 1), np.int32)
    views = [worker_matrix(matrix, np.zeros(0), 1, 1, 1) for matrix in (outputs, nodes)]
    return inputs, Objective(*views, paths, negatives, softmax, 0, zero_rows(1, floats), None)


def examples_of(lists, outputs, negatives, divides_gradient=True):
    noise = np.random.default_rng(2).integers(OUTPUTS, size=(len(lists), negatives), dtype=np.int32)
    rows = np.concatenate(lists).astype(np.int32)
    shares = np.array([1 / max(len(each), 1) if divides_gradient else 1 for each in lists], np.float32)
    offsets = np.cumsum([0, *map(len, lists)])
    return Examples(offsets, rows, shares, np.arange(len(lists) + 1), np.array(outputs, np.int32), noise)


@kernel
def compiled(trainer, examples, rate, decay):
    return train_examples(trainer, examples, rate, decay)


def train(inputs, objective, examples, rates, **options):
    matrix = worker_matrix(inputs, np.zeros(0), 1, 1, 1)
    trainer = new_trainer(matrix, objective, SIZE, len(examples.input_rows), **options)
    return compiled(trainer, examples, rates[0], (rates[0] - rates[1]) / len(examples.shares))[:2]


@pytest.mark.parametrize("divides_gradient", [False, True])
@pytest.mark.parametrize("kind", OBJECTIVES.values(), ids=OBJECTIVES)
def test_every_objective_agrees_with_the_twin(kind, divides_gradient):
    """The examples have repeated rows, or none at all, and output 0 is predicted like any other."""
    inputs, objective = network(**kind)
    random, matrices = np.random.default_rng(1), (inputs, objective.outputs.shared, objective.nodes.shared)
    lists = [random.integers(INPUTS, size=length) for length in [3, 0, 1, 80, *random.integers(1, 9, OUTPUTS - 4)]]
    examples = examples_of(lists, range(OUTPUTS), objective.negatives, divides_gradient)
    codes = [[divmod(code, 2) for code in path[1 : 1 + path[0]]] for path in objective.paths]
    twin = Twin(*(matrix.astype(np.float64) for matrix in matrices), lists, codes, True, objective.softmax, 0)
    loss = 0
    for number, rate in enumerate(np.linspace(0.05, 0.01, OUTPUTS, endpoint=False)):
        if len(lists[number]):
            loss += twin.loss([number], number, examples.negatives[number])
            share = 1 / len(lists[number]) if divides_gradient else 1
            twin.update([number], number, examples.negatives[number], rate, share)

    stats = train(inputs, objective, examples, (0.05, 0.01))
    assert stats == (OUTPUTS - 1, pytest.approx(loss, rel=1e-3))
    for matrix, expected in zip(matrices, (twin.inputs, twin.outputs, twin.nodes), strict=True):
        np.testing.assert_allclose(matrix, expected, atol=1e-4)


def test_one_vs_all_gives_each_output_its_own_logistic_loss():
    inputs, objective = network(softmax=True)
    rows, outputs = inputs.astype(np.float64), objective.outputs.shared.astype(np.float64)
    for answers in ([1, 7], [2]):
        hidden = rows[[3, 4]].mean(axis=0)
        errors = 0.1 * (np.isin(np.arange(OUTPUTS), answers) - 1 / (1 + np.exp(-outputs @ hidden)))
        rows[[3, 4]] += errors @ outputs / 2
        outputs += np.outer(errors, hidden)
    examples = examples_of([[3, 4], [3, 4]], [1, 7, 2], 0)._replace(output_offsets=np.array([0, 2, 3]))
    train(inputs, objective, examples, (0.1, 0.1), one_vs_all=True)
    np.testing.assert_allclose(inputs, rows, atol=1e-4)
    np.testing.assert_allclose(objective.outputs.shared, outputs, atol=1e-4)


def test_listing_rows_is_enough_to_train_a_classifier():
    inputs, objective = network(softmax=True)
    random = np.random.default_rng(1)
    labels = random.integers(OUTPUTS, size=20_000)
    lists = [[label, *random.integers(OUTPUTS, INPUTS, 3)] for label in labels]  # One telling row, and three others.
    train(inputs, objective, examples_of(lists, labels, 0), (0.5, 0.0))
    scores = inputs[np.array(lists)].mean(axis=1) @ objective.outputs.shared.T
    assert (scores.argmax(axis=1) == labels).all()


def test_examples_with_a_small_loss_share_their_updates():
    """400 of them owe more than one step of the smallest size, and at this rate the loss hardly moves."""
    inputs, objective = network(softmax=True)
    outputs = objective.outputs.shared
    inputs[0], outputs[:] = 0, 0
    inputs[0, 0], outputs[5, 0] = 1, 10
    error = 1 - 1 / (1 + (OUTPUTS - 1) * np.exp(-10))
    train(inputs, objective, examples_of([[0]] * 400, [5] * 400, 0), (1e-4, 1e-4))
    assert inputs[0, 0] - 1 == pytest.approx(400 * 1e-4 * error * 10, rel=0.03)
