import copy

import numpy as np
import pytest

from tests.sgd.twin import Twin


@pytest.mark.parametrize("cbow", [True, False])
@pytest.mark.parametrize("objective", ["negative", "tree", "both", "softmax"])
@pytest.mark.parametrize("parts", [1, 2])
def test_the_twins_update_is_the_gradient_by_finite_differences(cbow, objective, parts):
    random = np.random.default_rng(0)
    codes = [[(0, 1), (2, 0), (3, 1)]] * 5 if objective in ("tree", "both") else None
    rows = [[word, 5 + word % 2][:parts] for word in range(5)]
    twin = Twin(
        *(random.normal(size=(n, 3)) for n in (7, 5, 4)), rows, codes, cbow, objective == "softmax", in_turn=False
    )
    example = ([1, 2, 2, 4], 3, [1, 3, 4, 4] if objective in ("negative", "both") else [])
    stepped = copy.deepcopy(twin)
    stepped.update(*example, rate=1.0)
    rows_in_a_mean = parts * (4 if cbow else 1)
    for name, scale in (("inputs", rows_in_a_mean), ("outputs", 1), ("nodes", 1)):
        matrix = getattr(twin, name)
        for cell in np.ndindex(matrix.shape):
            value, losses = matrix[cell], []
            for nudge in (1e-6, -1e-6):
                matrix[cell] = value + nudge
                losses.append(twin.loss(*example))
            matrix[cell] = value
            slope = (losses[0] - losses[1]) / 2e-6
            assert getattr(stepped, name)[cell] - value == pytest.approx(-scale * slope, abs=1e-6)
