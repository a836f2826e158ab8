"""What each thread runs for an epoch: it takes chunks from the queue, reads them and sweeps them."""

from typing import NamedTuple

from w2v.arrays import Bits, Doubles, Ids, Ints
from w2v.corpus.chunks import LineChunk, LineOrder, read_lines
from w2v.jit.atomic import fetch_add
from w2v.jit.compiler import inlined, kernel
from w2v.jit.files import OpenFile, read_at, write_at
from w2v.jit.operations import part
from w2v.jit.random import random_bits
from w2v.jit.rows import row_address
from w2v.learner import ChunkQueue, add_stats, take_chunk
from w2v.models.lda.sampler import sweep
from w2v.models.lda.sparse import Lists
from w2v.models.lda.state import State, Topics, enter_chunk
from w2v.models.lda.tallies import Histogram, count_documents


class Shared(NamedTuple):
    """What all threads share besides n_wk."""

    alpha: Doubles
    totals: Ints
    topics: OpenFile
    owed: Ints
    """For each chunk, how many of its sweeps have been taken from the queue and are not finished."""
    done: Ints
    """For each chunk, how many of this epoch's sweeps are finished."""


class Epoch(NamedTuple):
    """The order of the chunks in all of an epoch's sweeps, and each sweep's random stream."""

    order: LineOrder
    keys: Bits
    is_measured: bool


class Buffers(NamedTuple):
    """One thread's space for a chunk."""

    tokens: Ids
    offsets: Ints
    topics: Topics
    totals_before: Ints
    counts: Ints
    documents: Histogram


@kernel
def train(
    queue: ChunkQueue, epoch: Epoch, matrix: Ids | None, lists: Lists | None, shared: Shared, state: State,
    buffers: Buffers,
) -> None:  # fmt: skip
    """Sweep chunks from the queue.

    If a chunk comes up while another thread is still sweeping it, that thread does this sweep too, so none waits.
    """
    while True:
        index = take_chunk(queue)
        if index < 0:
            return
        number = epoch.order.numbers[index]
        is_owed = not fetch_add(row_address(shared.owed, number), 1)
        while is_owed:
            chunk, done = read_lines(epoch.order, index, buffers.tokens, buffers.offsets), shared.done[number]
            topics, before = part(buffers.topics, 0, len(chunk.tokens)), buffers.totals_before
            _begin_chunk(shared, state, before)
            read_at(shared.topics, chunk.offset, topics)
            sweep(matrix, lists, state, chunk.tokens, chunk.offsets, topics, random_bits(epoch.keys[done], number))
            write_at(shared.topics, chunk.offset, topics)
            _end_chunk(queue, chunk, shared, state, before)
            shared.done[number] = (done + 1) % len(epoch.keys)
            if epoch.is_measured and not shared.done[number]:
                count_documents(chunk.offsets, topics, buffers.counts, buffers.documents)
            is_owed = fetch_add(row_address(shared.owed, number), -1) > 1


@inlined
def _begin_chunk(shared: Shared, state: State, totals_before: Ints) -> None:
    """Give the state its own copy of n_k. Threads exchange their changes of that only between chunks."""
    for topic, count in enumerate(shared.totals):
        totals_before[topic] = count
    enter_chunk(state, shared.alpha, totals_before)


@inlined
def _end_chunk(queue: ChunkQueue, chunk: LineChunk, shared: Shared, state: State, totals_before: Ints) -> None:
    """Add the chunk's changes to the shared n_k, and its words to the queue's totals."""
    for topic, count in enumerate(state.totals):
        fetch_add(row_address(shared.totals, topic), count - totals_before[topic])
    words = 0
    for token in chunk.tokens:
        words += token > 0
    add_stats(queue, words, words, 0.0)
