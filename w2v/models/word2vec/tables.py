"""What a run works out from the vocabulary's counts before it trains. Every engine reads the same tables."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids
from w2v.corpus.corpus import Corpus
from w2v.jit.simd import LANES
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.subsampling import keep_probabilities, line_window
from w2v.models.word2vec.windows import Sampler
from w2v.sgd import sampling
from w2v.sgd.factors import Factors
from w2v.sgd.targets import huffman_paths, node_totals

FIRST_OUTPUT = 1
"""Word 0 is </s>, which is never predicted."""
_SHARED_BATCH = 16
"""The limit on inputs that share their targets. They all push a target from where it stood, so more would overshoot."""
_USES_OF_A_DRAW = 4
_SEEN_AT_FULL_RATE, _MAX_ROW_RATE = 1000, 8


class Uses(NamedTuple):
    """How many steps of the whole run are expected to involve each word or node."""

    centers: Doubles
    outputs: Doubles
    nodes: Doubles


class RunTables(NamedTuple):
    """The sampling tables, the tree, and estimates of the work in a run."""

    sampler: Sampler
    paths: Ids
    """Each word's way down the Huffman tree. It has no rows without hierarchical softmax."""
    window: int
    """The farthest that a context word can be in this corpus."""
    steps: float
    """The positions that subsampling is expected to keep, over all epochs."""
    uses: Uses
    predictions: float
    """The predictions at an average position."""
    mean_targets: float
    max_targets: int
    input_rates: Factors = None
    """Each word's factor on the learning rate, as `look_up` reads it."""
    output_rates: Factors = None
    depth_rates: Factors = None
    """The factor for the tree's nodes at each depth."""


def make_tables(settings: Word2VecSettings, corpus: Corpus, rate_factors: Floats | None = None) -> RunTables:
    """Work out the tables for a corpus. `rate_factors` are further factors on each word's learning rate."""
    counts = corpus.vocabulary.counts
    keep = keep_probabilities(counts, settings.sample)
    noise = sampling.noise_probabilities(counts, settings.ns_exponent, FIRST_OUTPUT)
    paths = huffman_paths(counts) if settings.uses_tree else np.zeros((0, 1), np.int32)
    reach = line_window(corpus) if settings.context == "line" else settings.window
    window = min(reach, corpus.longest_sentence)

    centers = np.append(0, (corpus.counts * keep)[1:] * settings.iter)
    steps = max(float(centers.sum()), 1)
    as_noise = steps * (np.ones_like(noise) if settings.softmax else settings.negatives * noise)
    uses = Uses(centers, centers + as_noise, node_totals(paths, centers))

    sampler = _sampler(settings, keep, noise, reach, window)
    mean_reach = (window + 1) / 2 if sampler.shrinks else min(corpus.longest_sentence / 2, window)
    sides = 2 if sampler.left and sampler.right else 1
    predictions = 1 if settings.cbow else mean_reach * sides

    sampled, depths = settings.negatives + 1 if settings.negatives else 0, paths[:, 0]
    mean_targets = sampled + centers[: len(depths)] @ depths / steps
    max_targets = len(counts) if settings.softmax else sampled + int(depths.max(initial=0))
    recipe, factors = settings.recipe, 1.0 if rate_factors is None else rate_factors
    seen, seen_by_depth = (
        counts * keep * settings.iter,
        corpus.words * settings.iter / 2.0 ** np.arange(paths.shape[1] + LANES),
    )
    # Any update gets rates, so that the kernel that it needs follows from its flags and not from its text.
    is_even = settings.preset == "classic" and not settings.init and rate_factors is None
    tables = RunTables(sampler, paths, window, steps, uses, predictions, mean_targets, max_targets)
    if is_even:
        return tables
    return tables._replace(
        input_rates=_shortened(_rates(seen, recipe.input_exponent, factors)),
        output_rates=_shortened(_rates(seen, recipe.output_exponent, factors * recipe.output_rate)),
        depth_rates=_rates(seen_by_depth, recipe.node_exponent, recipe.node_rate),
    )


def _rates(seen: Doubles, exponent: float, factor: float | Floats) -> Floats:
    """Return a factor on the rate for each row, which falls with how often the run sees the row."""
    rates = factor * np.minimum((_SEEN_AT_FULL_RATE / np.maximum(seen, 1)) ** exponent, _MAX_ROW_RATE)
    return rates.astype(np.float32)


def _shortened(rates: Floats) -> Floats:
    """Return the rates without the repeats at their end, for which `look_up` takes the last."""
    return rates[: np.flatnonzero(rates != rates[-1]).max(initial=-1) + 2]


def _sampler(settings: Word2VecSettings, keep: Doubles, noise: Doubles, reach: int, window: int) -> Sampler:
    repeats = max(1.0, settings.negatives * noise.max())  # How often one noise word is among a step's targets.
    shared = max(1, int(_SHARED_BATCH / repeats**2)) if settings.share_negatives else 1
    return Sampler(
        keep=sampling.thresholds(keep),
        noise=sampling.alias_table(noise),
        window=reach,
        shrinks=settings.context != "line" and not settings.attention,
        left=settings.context != "right",
        right=settings.context != "left",
        batch=2 * window if settings.cbow else shared,
        first_always_kept=min(int(np.flatnonzero(keep < 1).max(initial=0)) + 1, len(keep) - 1),
        uses_of_a_draw=_USES_OF_A_DRAW if settings.share_negatives else 1,
    )
