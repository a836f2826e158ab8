"""The run of a neural language model from start to end: read, set up, train, write."""

import math
import zlib
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from w2v import report
from w2v.corpus.corpus import Corpus, encode, forget_start_marks, read_corpus, scan
from w2v.errors import Error, UsageError
from w2v.formats.loading import read_model
from w2v.learner import Record, named_arrays
from w2v.model import Model
from w2v.models.language.flags import NeuralSettings
from w2v.models.language.neural.learner import INITIAL_DEVIATION, NeuralLearner
from w2v.models.language.neural.network import log_probabilities
from w2v.parallel import ordered_map
from w2v.settings.general import Decoding
from w2v.training.job import VectorJob
from w2v.training.loop import Loop, Monitor
from w2v.vectors.word_vectors import WordVectors, vector_of

_PATIENCE = 3
"""The run ends after this many epochs in a row that were no better on `-valid`."""
_POSITIONS_AT_ONCE = 1 << 12


def train_neural(settings: NeuralSettings, job: VectorJob) -> Model:
    """Train the neural language model on the job's text, and write the job's results."""
    old = job.init or (read_model(settings.init, Decoding()) if settings.init else None)
    start = old.word_vectors() if old else None
    if old and start:
        job.inherit_tokenizer(old)
        if "size" in settings.given and settings.size != start.matrix.shape[1]:
            size = f"{settings.spelled('size')} {start.matrix.shape[1]}"
            raise UsageError(f"{settings.init} has {size}, which cannot change; leave the flag out")
        settings = replace(settings, size=start.matrix.shape[1])
    loop = Loop(settings, job)
    valid_text = job.valid_blocks(settings.valid) if settings.valid else None
    corpus = read_corpus(job.blocks, settings, unknown="map")
    job.require_disk_space(settings, len(corpus.vocabulary))
    learner, fingerprints, monitor = NeuralLearner(settings, corpus), {}, None
    if start:
        _fill(learner, corpus, start, str(settings.init))
        fingerprints["init"] = f"{zlib.crc32(learner.network.vectors.data):08x}"
    if valid_text:
        table, text = scan(valid_text, settings)
        forget_start_marks(table)
        valid = encode(table, text, corpus.vocabulary, "map")
        if valid.words == valid.unknown_count:
            raise Error(f"-valid {settings.valid} has no word of the corpus; give text of the same kind")
        monitor, fingerprints["valid"] = _Validation(learner, valid, loop, settings.workers), valid.fingerprint()

    model = Model(
        corpus.vocabulary.words, corpus.vocabulary.counts, settings.stored(), named_arrays(learner.parameters)
    )
    with threadpool_limits(1, "blas"):  # Each of our threads has matrices of its own to multiply.
        loop.run(learner, corpus, lambda: model, None, fingerprints, monitor)
    return job.write(replace(model, arrays=(learner.best or learner.network)._asdict()))


def _fill(learner: NeuralLearner, corpus: Corpus, start: WordVectors, name: str) -> None:
    """Give the words that `start` has its vectors, centred and scaled to the size of new ones."""
    found = {
        row: vector
        for row, word in enumerate(corpus.vocabulary.words)
        if row and (vector := vector_of(start, word)) is not None
    }
    if not found:
        raise Error(f"{name} has none of the corpus's words; give vectors of the same language")
    vectors = np.array(list(found.values()))
    vectors -= vectors.mean(axis=0) if len(vectors) > 1 else 0
    learner.network.vectors[list(found)] = vectors * (INITIAL_DEVIATION / (vectors.std() or 1))
    report.summary(f"{len(found):,} words start from their vectors in {name}")


class _Validation(Monitor):
    """Measures the exact perplexity of `-valid` after each epoch, keeps the best network, and ends the run."""

    def __init__(self, learner: NeuralLearner, valid: Corpus, loop: Loop, workers: int) -> None:
        self._learner, self._tokens, self._loop, self._workers = learner, valid.tokens.mapped(), loop, workers

    def measure(self, record: Record) -> Record:
        network, tokens = self._learner.network, self._tokens
        parts = (
            np.arange(at, min(at + _POSITIONS_AT_ONCE, len(tokens))) for at in range(0, len(tokens), _POSITIONS_AT_ONCE)
        )
        loss = -sum(
            ordered_map(lambda part: float(log_probabilities(network, tokens, part).sum()), parts, self._workers)
        ) / len(tokens)
        return {**record, "valid_loss": round(loss, 6), "valid_perplexity": round(math.exp(min(loss, 700)), 3)}

    def adapt(self, record: Record) -> bool:
        losses = [each["valid_loss"] for each in (*self._loop.history, record)]
        since_best = len(losses) - 1 - int(np.argmin(losses))
        if not since_best and self._learner.best:
            for best, array in zip(self._learner.best, self._learner.network, strict=True):
                best[:] = array
        if since_best >= _PATIENCE:
            report.summary(f"-valid was best after epoch {len(losses) - since_best}, whose model is kept")
        return since_best < _PATIENCE

    def summary(self, record: Record, epochs: int, words_per_second: float) -> str | None:
        line = super().summary(record, epochs, words_per_second)
        return line and f"{line}, perplexity {record['valid_perplexity']:.1f}"
