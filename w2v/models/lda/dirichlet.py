"""The likelihood of counts under a Dirichlet prior, and the prior that fits them best."""

import math
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Ints
from w2v.jit.compiler import inlined, kernel

_FIXED_POINT_ROUNDS = 20
_LOWEST_PRIOR, _HIGHEST_PRIOR = 1e-5, 1e3


class Tally(NamedTuple):
    """Counts that follow a Dirichlet-multinomial: `times[i]` groups have `counts[i]` of the outcome `outcomes[i]`."""

    outcomes: Ints
    counts: Ints
    times: Ints
    sizes: Ints
    size_times: Ints
    """`size_times[i]` groups have counts that add up to `sizes[i]`."""

    def log_likelihood(self, prior: Doubles, copies: int = 1) -> float:
        """Return ln p(counts | prior). Each entry of the prior stands for `copies` outcomes."""
        return _log_likelihood(self, prior, prior.sum() * copies)

    def fitted(self, prior: Doubles, copies: int = 1) -> Doubles:
        """Return a prior under which the counts are likelier, by the fixed-point iteration of Minka (2000)."""
        for _ in range(_FIXED_POINT_ROUNDS):
            gains = np.zeros_like(prior)
            cost = copies * _slopes(self, prior, prior.sum() * copies, gains)
            prior = np.clip(prior * gains / cost, _LOWEST_PRIOR, _HIGHEST_PRIOR)
        return prior


@kernel
def _log_likelihood(tally: Tally, prior: Doubles, total: float) -> float:
    """Return Σ ln(Γ(count + prior) / Γ(prior)), less the same sum for the groups' sizes and the priors' total."""
    result = 0.0
    for at, outcome in enumerate(tally.outcomes):
        result += tally.times[at] * (math.lgamma(tally.counts[at] + prior[outcome]) - math.lgamma(prior[outcome]))
    for at, size in enumerate(tally.sizes):
        result -= tally.size_times[at] * (math.lgamma(size + total) - math.lgamma(total))
    return result


@kernel
def _slopes(tally: Tally, prior: Doubles, total: float, gains: Doubles) -> float:
    """Add the derivatives of the likelihood's first sum to `gains`, and return that of its second."""
    for at, outcome in enumerate(tally.outcomes):
        gains[outcome] += tally.times[at] * _digamma_rise(prior[outcome], tally.counts[at])
    cost = 0.0
    for at, size in enumerate(tally.sizes):
        cost += tally.size_times[at] * _digamma_rise(total, size)
    return cost


@inlined
def _digamma_rise(x: float, count: int) -> float:
    """Return ψ(x + count) - ψ(x), to seven digits. It is 1/x + 1/(x + 1) + ..., whose tail a series gives."""
    rise, exact = 0.0, min(count, 8)
    for step in range(exact):
        rise += 1 / (x + step)
    if count > exact:
        near, far = 1 / (x + exact), 1 / (x + count)
        rise += math.log(near / far) + (near - far) / 2 + (near**2 - far**2) / 12 - (near**4 - far**4) / 120
    return rise
