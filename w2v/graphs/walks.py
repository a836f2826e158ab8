"""Making the walks of a graph on all threads, as lines of text or as lists of names."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from w2v import report
from w2v.arrays import Bytes, Ids, Ints
from w2v.corpus.table import WordTable
from w2v.errors import Error
from w2v.graphs.edges import numbered_edges, refuse_header
from w2v.graphs.flags import WalkSettings
from w2v.graphs.graph import build_graph
from w2v.graphs.rows import Block
from w2v.graphs.steps import ENDED, bias_of, take_steps
from w2v.jit.compiler import kernel
from w2v.jit.operations import eight_bytes, store_eight_bytes
from w2v.jit.random import stream_key
from w2v.parallel import ordered_map

T = TypeVar("T")

_STEPS_IN_A_TASK = 1 << 16
_SPACE, _LF = b" \n"


class Walks:
    """The random walks of a graph. Each pass yields the same lists of names, which are made as they are used."""

    def __init__(self, blocks: Iterable[Block], settings: WalkSettings, is_file: bool = True) -> None:
        self._settings, self._names = settings, WordTable()
        parts = list(numbered_edges(blocks, self._names, settings.workers))
        edges = sum(len(part.sources) for part in parts)
        if not edges:
            raise Error("there is no edge to walk on; each row needs two nodes, and any weight has to be above 0")
        if is_file and settings.header and not settings.columns:
            refuse_header(parts, self._names)
        self._nodes = len(self._names) - 1  # The table keeps id 0 for itself.
        self._graph = build_graph(parts, len(self._names), settings.directed)
        self._bias = bias_of(self._graph, settings.p, settings.q)
        kind = ("weighted " if len(self._graph.cumulative) else "") + (
            "directed" if settings.directed else "undirected"
        )
        report.summary(f"Read {self._nodes:,} nodes and {edges:,} {kind} edges, for {len(self):,} walks")

    def __len__(self) -> int:
        return self._nodes * self._settings.walks

    def __iter__(self) -> Iterator[list[str]]:
        for text in self._map(lambda walks: str(self._spelled(walks), "utf-8")):
            yield from (line.split(" ") for line in text.split("\n")[:-1])

    def text(self) -> Iterator[memoryview]:
        """Yield the walks as UTF-8 with one on each line, many lines at a time."""
        return self._map(self._spelled)

    def _map(self, function: Callable[[Ids], T]) -> Iterator[T]:
        """Yield `function` of one matrix of walks after another. A walk depends only on the seed and its number."""
        settings, key = self._settings, stream_key(self._settings.seed)

        def walk(task: tuple[int, Ids]) -> tuple[int, T]:
            first, starts = task
            walks = np.empty((len(starts), settings.length), np.int32)
            walks[:, 0] = starts
            take_steps(self._graph, self._bias, key, first, walks)
            return first + len(starts), function(walks)

        with report.meter("Walking", len(self), "walks") as meter:
            for done, result in ordered_map(walk, self._tasks(), settings.workers):
                yield result
                meter.update(done)

    def _tasks(self) -> Iterator[tuple[int, Ids]]:
        """Yield the number of a first walk, and the nodes at which it and the next ones start.

        Every round starts at each node once, in a new order, since training is better on walks that are mixed.
        """
        random, nodes = np.random.default_rng(self._settings.seed), np.arange(1, self._nodes + 1, dtype=np.int32)
        size = max(1, _STEPS_IN_A_TASK // self._settings.length)
        rounds = max(1, size // self._nodes)
        for done in range(0, self._settings.walks, rounds):
            starts = random.permuted(np.tile(nodes, (min(rounds, self._settings.walks - done), 1)), axis=1).ravel()
            for at in range(0, len(starts), size):
                yield done * self._nodes + at, starts[at : at + size]

    def _spelled(self, walks: Ids) -> memoryview:
        table = self._names.view
        text = np.empty(_spelled_length(walks, table.offsets) + 8, np.uint8)
        _spell(walks, table.letters, table.offsets, text)
        return text[:-8].data


@kernel
def _spelled_length(walks: Ids, offsets: Ints) -> int:
    """Return the number of bytes that `_spell` writes."""
    length = 0
    for node in walks.reshape(walks.size):
        if node != ENDED:
            length += offsets[node + 1] - offsets[node] + 1
    return length


@kernel
def _spell(walks: Ids, letters: Bytes, offsets: Ints, text: Bytes) -> None:
    """Write a line of names for each walk. They are copied 8 bytes at a time, so `text` needs 8 to spare."""
    source, target, end = np.int64(letters.ctypes.data), np.int64(text.ctypes.data), 0
    for walk in walks:
        for node in walk:
            if node == ENDED:
                break
            length = offsets[node + 1] - offsets[node]
            for at in range(0, length, 8):
                store_eight_bytes(target + end + at, eight_bytes(source + offsets[node] + at))
            text[end + length] = _SPACE
            end += length + 1
        text[end - 1] = _LF
