import numpy as np
import pytest

from w2v.learner import named_arrays
from w2v.models.glove.records import RECORD
from w2v.models.glove.step import Rule, new_weights, train

WORDS, ETA = 4, 0.05


def arrays(weights):
    return named_arrays(weights.parameters(None, None))


def random_weights(size):
    weights, random = new_weights(WORDS, size, seed=1), np.random.default_rng(size)
    for name, array in arrays(weights).items():
        array[:] = random.uniform(1, 3, array.shape) if "squares" in name else random.normal(0, 0.3, array.shape)
    return weights, {name: array.astype(np.float64) for name, array in arrays(weights).items()}


def run(weights, records, clip=100.0, diagonal=True):
    return train(weights, np.array(records, RECORD), Rule(np.float32(ETA), np.float32(ETA * clip)), diagonal)


def error_of(model, word, context, log_count):
    biases = model["input_biases"][word] + model["output_biases"][context]
    return model["inputs"][word] @ model["outputs"][context] + biases - log_count


def naive_step(model, word, context, log_count, weight, clip):
    error = error_of(model, word, context, log_count)
    sides = (("input", word, model["outputs"][context].copy()), ("output", context, model["inputs"][word].copy()))
    for side, row, other in sides:
        step = ETA * np.clip(weight * error * other, -clip, clip)
        model[f"{side}s"][row] -= step / np.sqrt(model[f"{side}_squares"][row])
        model[f"{side}_squares"][row] += step**2
        model[f"{side}_biases"][row] -= weight * error / np.sqrt(model[f"{side}_bias_squares"][row])
        model[f"{side}_bias_squares"][row] += (weight * error) ** 2
    return weight * error**2 / 2


@pytest.mark.parametrize("clip", [100.0, 0.1])
@pytest.mark.parametrize("size", [1, 7, 8, 16, 23, 100])
def test_steps_agree_with_a_float64_twin(size, clip):
    weights, twin = random_weights(size)
    records = [(1, 2, 3.0, 1.0), (1, 3, -1.0, 0.25), (2, 2, 0.5, 0.5), (3, 1, 8.0, 1.0), (1, 2, 3.0, 1.0)]
    loss = sum(naive_step(twin, *record, clip) for record in records)
    assert run(weights, records, clip) == (len(records), pytest.approx(loss, rel=1e-3))
    for name, array in arrays(weights).items():
        np.testing.assert_allclose(array, twin[name], rtol=2e-4, atol=2e-4, err_msg=name)
    assert not weights.inputs[:, size : weights.width].any()


def test_the_first_step_follows_the_gradient_by_finite_differences():
    weights, before = random_weights(5)
    for name, array in arrays(weights).items():
        if "squares" in name:
            array[:] = 1
    run(weights, [(1, 2, 3.0, 0.5)])
    for name, rate in {"inputs": ETA, "outputs": ETA, "input_biases": 1, "output_biases": 1}.items():
        for index in np.ndindex(before[name].shape):
            losses = []
            for shift in (1e-5, -1e-5):
                moved = before[name].copy()
                moved[index] += shift
                losses.append(0.5 * error_of({**before, name: moved}, 1, 2, 3.0) ** 2 / 2)
            change = arrays(weights)[name][index] - before[name][index]
            assert change == pytest.approx(-rate * (losses[0] - losses[1]) / 2e-5, rel=1e-3, abs=1e-7)


def test_mirrored_weights_train_the_transposed_cell_and_the_diagonal_can_be_left_out():
    weights, twin = random_weights(5)
    loss = naive_step(twin, 2, 1, 3.0, 1.0, 100)
    assert run(weights.mirrored(), [(3, 3, 2.0, 1.0), (1, 2, 3.0, 1.0)], diagonal=False) == (1, pytest.approx(loss))
    for name, array in arrays(weights).items():
        np.testing.assert_allclose(array, twin[name], atol=1e-4, err_msg=name)
