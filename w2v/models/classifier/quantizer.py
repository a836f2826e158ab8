"""Making a model small: dropping its weakest rows, and product quantization of the rest (Joulin et al. 2016)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from w2v import report
from w2v.arrays import Bytes, Doubles, Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.formats.fasttext.model import CENTROIDS, Quantized, new_model, spellings_of, with_arrays
from w2v.jit.compiler import kernel
from w2v.jit.functions import if_positive, minimum
from w2v.jit.operations import keep_rolled
from w2v.jit.rows import address, round_up, row_address
from w2v.jit.simd import LANES, load, load_splat, splat, store
from w2v.model import Array, LazyArrays, Model
from w2v.parallel import ordered_map
from w2v.settings.fasttext import Quantizing
from w2v.vectors.search import Rows, blocks

_SAMPLE_ROWS = 1 << 16
_ROUNDS = 25
_OUTPUT_PART_SIZE = 2
_POINTS = 4 * LANES
"""The number of points that are compared with each centroid at once."""


def is_linear(model: Model) -> bool:
    """Return whether a classifier's rows hold the labels' scores themselves, as those of the default training do."""
    outputs = model.arrays["outputs"]
    return bool(np.count_nonzero(outputs) == len(outputs) == np.count_nonzero(outputs.diagonal()))


def strongest_first(model: Model) -> Rows:
    """Return the input rows in the order in which a cutoff keeps them: `</s>`, and then by falling length.

    What a linear model's row adds to all labels alike decides nothing, and so does not count.
    """
    inputs, labels = model.unread("inputs"), len(model.arrays["label_counts"])
    if is_linear(model):
        lengths = np.concatenate([inputs[rows][:, :labels].std(axis=1) for rows in blocks(inputs)])
    else:
        lengths = _lengths(inputs)
    lengths[[row for row, word in enumerate(model.words) if word == SENTENCE_END] or [0]] = np.inf
    return np.argsort(-lengths, kind="stable")


def pruned(model: Model, cutoff: int) -> Model:
    """Return a classifier with only `cutoff` input rows."""
    inputs, words, kept = model.unread("inputs"), len(model.words), np.sort(strongest_first(model)[:cutoff])
    kept_words, others = kept[kept < words], kept[kept >= words] - words
    buckets = model.arrays["buckets"][others] if "buckets" in model.arrays else others.astype(np.int32)
    spellings, labels = spellings_of(model), model.arrays["label_counts"]
    return new_model(
        [spellings[row] for row in kept_words] + spellings[words:], np.append(model.counts[kept_words], labels),
        len(labels), {**model.settings, "pruned": True},
        {"inputs": inputs[kept], "buckets": buckets, "outputs": model.unread("outputs")},
    )  # fmt: skip


def quantized(model: Model, settings: Quantizing, workers: int, seed: int) -> Model:
    """Return the model with its input rows quantized, and with `-qout` its output rows too."""
    inputs = _quantize(model.unread("inputs"), settings.dsub, settings.qnorm, workers, seed, model)
    outputs = model.unread("outputs")
    if settings.qout:
        outputs = _quantize(outputs, _OUTPUT_PART_SIZE, settings.qnorm, workers, seed)
    if not model.is_pruned:  # Every bucket has its codes now.
        model = replace(
            model, arrays=LazyArrays({name: model.unread(name) for name in model.arrays if name != "buckets"})
        )
    return with_arrays(model, inputs=inputs, outputs=outputs)


def _quantize(
    matrix: Array, part_size: int, with_norms: bool, workers: int, seed: int, model: Model | None = None
) -> Quantized:
    """Return a matrix quantized. If it is the inputs of a `model` that lacks rows for some buckets, they get zeros.

    Rows of zeros stay exactly that, and take no part in choosing the centroids.
    """
    lengths, places, count = _lengths(matrix), np.arange(matrix.shape[0]), matrix.shape[0]
    if model and "buckets" in model.arrays and not model.is_pruned:
        places[len(model.words) :] = len(model.words) + model.arrays["buckets"]
        count = len(model.words) + model.settings["bucket"]
    used, part_size = np.flatnonzero(lengths), min(part_size, matrix.shape[1])

    def fit(source: Array, divisors: Floats | None, size: int) -> Quantized:
        def rows_at(rows: Rows) -> Floats:
            return np.asarray(source[rows] if divisors is None else source[rows] / divisors[rows, None], np.float32)

        codes, centroids = _fit(rows_at, used, source.shape[1], size, len(used) < count, workers, seed)
        all_codes = np.zeros((count, codes.shape[1]), np.uint8)
        all_codes[places[used]] = codes
        return Quantized(all_codes, centroids, size)

    directions = fit(matrix, lengths if with_norms else None, part_size)
    return replace(directions, norms=fit(lengths[:, None], None, 1)) if with_norms else directions


def _fit(
    rows_at: Callable[[Rows], Floats], rows: Rows, size: int, part_size: int, keep_zero: bool, workers: int, seed: int
) -> tuple[Bytes, Floats]:
    """Return the codes of `rows`, and the centroids from k-means on a sample. With `keep_zero`, code 0 is all zeros."""
    parts = [slice(start, start + part_size) for start in range(0, size, part_size)]
    sample = rows_at(np.sort(np.random.default_rng(seed).permutation(rows)[:_SAMPLE_ROWS]))
    codes = np.empty((len(rows), len(parts)), np.uint8)
    with report.meter("Quantizing", 2 * len(parts), "parts") as meter:
        found = []
        for each in ordered_map(lambda part: _k_means(sample[:, part], keep_zero, [seed, part.start]), parts, workers):
            found.append(each)
            meter.update(len(found))

        def encode(start: int) -> None:
            block = rows_at(rows[start : start + _SAMPLE_ROWS // 8])
            for number, (part, centroids) in enumerate(zip(parts, found, strict=True)):
                codes[start : start + len(block), number] = _nearest(_columns(block[:, part]), centroids)[: len(block)]

        starts = range(0, len(rows), _SAMPLE_ROWS // 8)
        for done, _ in enumerate(ordered_map(encode, starts, workers), 1):
            meter.update(len(parts) + len(parts) * done // len(starts))
    return codes, np.hstack(found)


def _k_means(points: Floats, keep_zero: bool, seed: list[int]) -> Floats:
    """Return the centroids of Lloyd's algorithm. One that attracts no point starts again from a random one."""
    centroids, random = np.zeros((CENTROIDS, points.shape[1]), np.float32), np.random.default_rng(seed)
    free = centroids[keep_zero:]
    if len(points) <= len(free):
        free[: len(points)] = points
        return centroids
    # A few long rows decide most answers. A uniform start would spend nearly all centroids on the many short ones.
    squares = np.square(points - points.mean(axis=0), dtype=np.float64).sum(axis=1) + 1e-30
    chances = 1 / len(points) + squares / squares.sum()
    free[:] = points[random.choice(len(points), len(free), replace=False, p=chances / chances.sum())]
    columns = _columns(points)
    for _ in range(_ROUNDS):
        sums = np.zeros((CENTROIDS, points.shape[1] + 1))
        _add_up(columns, _nearest(columns, centroids)[: len(points)], sums)
        sums, sizes = sums[keep_zero:, :-1], sums[keep_zero:, -1]
        free[:] = sums / np.maximum(sizes, 1)[:, None]
        free[sizes == 0] = points[random.integers(len(points), size=np.count_nonzero(sizes == 0))]
    return centroids


def _columns(points: Floats) -> Floats:
    """Return the points with a row for each coordinate, padded as `_assign` needs."""
    columns = np.zeros((points.shape[1], round_up(len(points), _POINTS)), np.float32)
    columns[:, : len(points)] = points.T
    return columns


def _nearest(columns: Floats, centroids: Floats) -> Floats:
    nearest = np.empty(columns.shape[1], np.float32)
    _assign(columns, centroids, nearest)
    return nearest


def _lengths(matrix: Array) -> Floats:
    return np.concatenate([np.linalg.norm(matrix[rows], axis=1) for rows in blocks(matrix)])


@kernel
def _assign(columns: Floats, centroids: Floats, nearest: Floats) -> None:
    """Write the number of each point's nearest centroid. Each lane of four vectors is a point."""
    for first in range(0, len(nearest), _POINTS):
        best_a = best_b = best_c = best_d = splat(np.inf)
        code_a = code_b = code_c = code_d = code = splat(0)
        for centroid in range(len(centroids)):
            keep_rolled()
            a = b = c = d = splat(0)
            for column in range(len(columns)):
                keep_rolled()
                at, value = (
                    row_address(columns, column) + 4 * first,
                    load_splat(row_address(centroids, centroid), column),
                )
                gap_a, gap_b = load(at, 0) - value, load(at, LANES) - value
                gap_c, gap_d = load(at, 2 * LANES) - value, load(at, 3 * LANES) - value
                a, b, c, d = a + gap_a * gap_a, b + gap_b * gap_b, c + gap_c * gap_c, d + gap_d * gap_d
            code_a, best_a = if_positive(best_a - a, code, code_a), minimum(a, best_a)
            code_b, best_b = if_positive(best_b - b, code, code_b), minimum(b, best_b)
            code_c, best_c = if_positive(best_c - c, code, code_c), minimum(c, best_c)
            code_d, best_d = if_positive(best_d - d, code, code_d), minimum(d, best_d)
            code += 1
        for vector, codes in enumerate((code_a, code_b, code_c, code_d)):
            store(address(nearest), first + vector * LANES, codes)


@kernel
def _add_up(columns: Floats, nearest: Floats, sums: Doubles) -> None:
    """Add each point to the sums of its centroid, whose last column counts them."""
    for point, code in enumerate(nearest):
        for column in range(len(columns)):
            sums[np.uint32(code), column] += columns[column, point]
        sums[np.uint32(code), len(columns)] += 1
