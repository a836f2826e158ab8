"""The model and its tables in the GPU's memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.corpus.subwords import SubwordRows
from w2v.errors import Error
from w2v.models.word2vec.cuda.contention import contention, paces
from w2v.models.word2vec.cuda.device import Device
from w2v.models.word2vec.cuda.program import pointer, struct
from w2v.models.word2vec.learner import Word2Vec


class GpuModel:
    """A copy of the model on the GPU. `argument` is the struct `GpuModel` of train.cu."""

    def __init__(self, device: Device, learner: Word2Vec, warps: int, reserved: int) -> None:
        """Upload the model, or refuse one that would not leave `reserved` bytes free."""
        settings, weights, sampler = learner.settings, learner.weights, learner.tables.sampler
        self._device, self._kept = device, list[Any]()
        self._matrices = weights.inputs, weights.outputs, weights.nodes
        paths, contended, paced = learner.tables.paths, contention(learner, warps), np.concatenate(paces(learner))
        parts = (weights.parts, weights.trainable_parts)

        model = sum(matrix.nbytes for matrix in self._matrices)
        tables = (contended, paced, paths, sampler.keep, sampler.noise, *parts[0], *parts[1])
        _require_room(device, learner, model + sum(table.nbytes for table in tables) + reserved)

        floats = self._allocate(model)
        first_rows = np.cumsum([0, len(weights.inputs), len(weights.outputs)]).tolist()
        self._addresses = [int(floats) + row * weights.inputs.strides[0] for row in first_rows]
        for matrix, address in zip(self._matrices, self._addresses, strict=True):
            device.upload(matrix, address)

        self.argument = struct(
            matrix=struct(
                floats=floats,
                contention=self._copy(contended),
                paces=self._copy(paced),
                size=np.int32(weights.size),
                stride=np.int32(weights.inputs.shape[1]),
            ),
            composition=struct(
                parts=self._copy_parts(weights.parts),
                trainable_parts=self._copy_parts(weights.trainable_parts),
            ),
            objective=struct(
                paths=self._copy(paths),
                path_stride=np.int32(paths.shape[1] if settings.uses_tree else 0),
                sampled=np.int32(settings.negatives + 1 if settings.negatives else 0),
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
        """Copy the matrices back into the learner's weights."""
        for matrix, address in zip(self._matrices, self._addresses, strict=True):
            self._device.download(matrix, address)

    def _allocate(self, size: int) -> np.uint64:
        self._kept.append(self._device.allocate(size))
        return pointer(self._kept[-1])

    def _copy(self, array: NDArray[Any]) -> np.uint64:
        address = self._allocate(array.nbytes)
        self._device.upload(array, int(address))
        return address

    def _copy_parts(self, parts: SubwordRows) -> NDArray[Any]:
        offsets, rows = np.asarray(parts.offsets, np.int64), np.asarray(parts.rows, np.int32)
        return struct(offsets=self._copy(offsets), rows=self._copy(rows))


def _require_room(device: Device, learner: Word2Vec, needed: int) -> None:
    if needed > (free := device.free_bytes()):
        words = len(learner.vocabulary) - 1
        remedy = learner.settings.remedy(
            ["size", "bucket", "max_vocab"] if learner.settings.maxn else ["size", "max_vocab"]
        )
        raise Error(
            f"a model of {words:,} words and size {learner.weights.size:,} needs {needed / 1e6:,.0f} MB on the GPU, "
            f"which has {free / 1e6:,.0f} MB free; {remedy}, or use -device cpu"
        )
