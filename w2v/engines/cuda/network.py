"""The model and its tables in the card's memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.corpus.subwords import Parts
from w2v.engines.cuda.card import LANES, Card
from w2v.engines.cuda.crowding import crowding
from w2v.engines.cuda.program import pointer, register_bytes, struct
from w2v.errors import Error
from w2v.models.word2vec.learner import Word2Vec


class Network:
    """`argument` is the struct of this name in train.cu."""

    def __init__(self, card: Card, learner: Word2Vec, warps: int, reserved: int) -> None:
        """Refuses a model that would not leave `reserved` bytes free."""
        settings, weights, sampler = learner.settings, learner.weights, learner.tables.sampler
        self._card, self._kept = card, list[Any]()
        self._matrices = (weights.inputs, weights.outputs, weights.nodes)
        paths, crowded = learner.tables.paths, crowding(learner, warps)
        parts = (weights.parts, weights.trainable_parts)
        scratch = warps * LANES * 2 * register_bytes(weights.size) * weights.composes

        model = sum(matrix.nbytes for matrix in self._matrices)
        tables = (crowded, paths, sampler.keep, sampler.noise, *parts[0], *parts[1])
        _require_room(card, learner, model + sum(table.nbytes for table in tables) + scratch + reserved)

        floats = self._allocate(model)
        first_rows = np.cumsum([0, len(weights.inputs), len(weights.outputs)]).tolist()
        self._addresses = [int(floats) + row * weights.inputs.strides[0] for row in first_rows]
        for matrix, address in zip(self._matrices, self._addresses, strict=True):
            card.upload(matrix, address)

        self.argument = struct(
            matrix=struct(
                floats=floats,
                crowding=self._copy(crowded),
                size=np.int32(weights.size),
                stride=np.int32(weights.inputs.shape[1]),
            ),
            composition=struct(
                parts=self._copy_parts(weights.parts),
                trainable_parts=self._copy_parts(weights.trainable_parts),
                scratch=self._allocate(scratch),
            ),
            objective=struct(
                paths=self._copy(paths),
                path_stride=np.int32(paths.shape[1] * settings.uses_tree),
                sampled=np.int32(settings.negatives and settings.negatives + 1),
                first_output=np.int32(first_rows[1]),
                first_node=np.int32(first_rows[2]),
            ),
            sampler=struct(
                keep=self._copy(sampler.keep),
                noise=self._copy(sampler.noise),
                words=np.int32(len(sampler.noise)),
                window=np.int32(sampler.window),
                farthest=np.int32(learner.tables.window),
                batch=np.int32(sampler.batch),
                shrinks=np.bool_(sampler.shrinks),
                left=np.bool_(sampler.left),
                right=np.bool_(sampler.right),
            ),
            cbow=np.bool_(settings.cbow),
        )

    def download(self) -> None:
        for matrix, address in zip(self._matrices, self._addresses, strict=True):
            self._card.download(matrix, address)

    def _allocate(self, size: int) -> np.uint64:
        self._kept.append(self._card.allocate(size))
        return pointer(self._kept[-1])

    def _copy(self, array: NDArray[Any]) -> np.uint64:
        address = self._allocate(array.nbytes)
        self._card.upload(array, int(address))
        return address

    def _copy_parts(self, parts: Parts) -> NDArray[Any]:
        offsets, rows = np.asarray(parts.offsets, np.int64), np.asarray(parts.rows, np.int32)
        return struct(offsets=self._copy(offsets), rows=self._copy(rows))


def _require_room(card: Card, learner: Word2Vec, needed: int) -> None:
    if needed > (free := card.free_bytes()):
        words, bucket = len(learner.weights.parts.offsets) - 2, ", -bucket" if learner.settings.maxn else ""
        raise Error(
            f"a model of {words:,} words and size {learner.weights.size:,} needs {needed / 1e6:,.0f} MB on the card, "
            f"which has {free / 1e6:,.0f} MB free; lower -size{bucket} or -max-vocab, or use -device cpu"
        )
