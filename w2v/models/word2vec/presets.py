"""The recipes behind `train -preset`. docs/performance.md has their scores."""

from typing import NamedTuple


class Recipe(NamedTuple):
    """The defaults that a preset gives to flags, and the first values and the learning rate of each row.

    A frequent word has converged long before a rare one has been seen enough. So a row's rate is the run's rate times
    (1000 / seen)^exponent, where `seen` is how often the run trains on its word.
    """

    flags: dict[str, object]
    input_exponent: float = 0
    output_exponent: float = 0
    output_rate: float = 1
    """A factor on the rate of every output vector."""
    start: float = 0
    """The input vectors start within ±start / √size. 0 stands for the C tool's ±0.5 / size."""
    speedup: int = 1
    """How many times fewer words than the classic recipe a run has to see before its vectors have spread out."""
    node_exponent: float = 0
    node_rate: float = 1
    """A factor on the rate of every node of a tree. A node is seen half as often as its parent."""


def _flags(epochs: int, alpha: float, sample: float, window: int, ns_exponent: float) -> dict[str, object]:
    return {
        "iter": epochs,
        "alpha": alpha,
        "sample": sample,
        "window": window,
        "ns_exponent": ns_exponent,
        "vectors": "sum",
    }


CLASSIC = Recipe({})
RECIPES = {
    ("fast", True, False): Recipe(_flags(3, 0.06, 2.5e-5, 7, 0.6), 0.25, 0.5, 2, 1, 4),
    ("best", True, False): Recipe(_flags(7, 0.07, 4e-5, 8, 0.65), 0.25, 0.5, 2, 1, 4),
    ("fast", False, False): Recipe(_flags(4, 0.057, 3.5e-5, 4, 0.45), 0.2, 0.35, 0.8, 1, 4),
    ("best", False, False): Recipe(_flags(7, 0.04, 4e-5, 6, 0.4), 0.2, 0.4, 0.7, 1, 4),
    ("fast", True, True): Recipe(_flags(3, 0.08, 6e-5, 7, 0.6), 0.2, 0.5, 1.5, 1, 4, 0.4, 1.3),
    ("best", True, True): Recipe(_flags(6, 0.07, 8e-5, 8, 0.65), 0.2, 0.5, 2, 1, 4, 0.4, 1.2),
    ("fast", False, True): Recipe(_flags(3, 0.05, 7e-5, 4, 0.45), 0.2, 0.35, 0.8, 1, 4, 0.35, 2),
    ("best", False, True): Recipe(_flags(6, 0.04, 1e-4, 5, 0.4), 0.2, 0.4, 0.7, 1, 4, 0.35, 1.5),
}
"""By the preset's name, whether the model is CBOW, and whether it has hierarchical softmax."""
