"""A word2vec run from start to end: read, set up, train, write."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.corpus import Corpus, encode, read_corpus, scan, summarize
from w2v.corpus.subwords import compose
from w2v.corpus.vocabulary import RareWords, extended
from w2v.errors import Error
from w2v.formats.fasttext.file import output_matrix
from w2v.formats.word2vec import write_vectors
from w2v.learner import Engine, named_arrays
from w2v.model import Model
from w2v.models.word2vec.flags import FastTextSettings, Word2VecSettings
from w2v.models.word2vec.learner import Word2Vec, compiling_word2vec, new_word2vec
from w2v.models.word2vec.warm_start import WarmStart
from w2v.models.word2vec.weights import Weights
from w2v.settings.general import LONGEST_WINDOW
from w2v.training.engines import choose_engine, make_learner
from w2v.training.job import VectorJob
from w2v.training.loop import Loop

_SOFTMAX_WORDS = 10_000


def train_word2vec(settings: Word2VecSettings, job: VectorJob) -> Model:
    """Train word2vec on the job's text, from scratch or from `-init`, and write the job's results."""
    start = WarmStart(settings.init, job.init) if settings.init else None
    fingerprints = {}
    if start:
        settings, fingerprints["init"] = start.settings(settings), start.fingerprint()
        job.check_results(settings)
    loop = Loop(settings, job, _choose_engine(settings))
    job.enter_context(compiling_word2vec(settings))
    valid_text = job.valid_blocks(settings.valid, settings) if settings.valid else None
    if settings.maxn and job.writes_vectors and not settings.save_model and settings.layout != "fasttext":
        report.warning(
            "the n-grams are not kept, so unknown words will have no vectors; add -save-model FILE to keep them"
        )

    if start:
        corpus = _read_update(job, settings, start)
    else:
        corpus = read_corpus(job.blocks, settings, job.count, remember_rare=job.keeps_model)
    if start and corpus.longest_sentence < 2:
        loop.skip()
        report.warning(f"the corpus has no pair of words to train on, so the model stays as it is in {settings.init}")
        return job.write(start.unchanged(settings))
    _require_usable(corpus, settings, "the corpus")
    job.require_disk_space(settings, len(corpus.vocabulary) - 1)

    frozen_words = len(start.vocabulary) if start and settings.freeze else 0
    settings, boosts = start.paced(settings, corpus) if start else (settings, None)
    learner = make_learner(settings, partial(new_word2vec, settings, frozen_words=frozen_words, boosts=boosts), corpus)
    weights = learner.weights
    if start:
        start.fill(weights)
    _warn_of_idle_work(settings, corpus, weights)
    validator = None
    if valid_text:
        valid = encode(*scan(valid_text, settings), corpus.vocabulary)
        _require_usable(valid, settings, f"-valid {settings.valid}")
        validator, fingerprints["valid"] = Word2Vec(settings, valid, weights, learns=False), valid.fingerprint()

    loop.run(learner, corpus, partial(_snapshot, learner, corpus.rare), validator, fingerprints)
    unmoved = start.restore(weights, (corpus.counts == 0) | settings.freeze) if start and settings.maxn else None
    return job.write(_snapshot(learner, corpus.rare, unmoved))


def _read_update(job: VectorJob, settings: Word2VecSettings, start: WarmStart) -> Corpus:
    """Read the corpus of a run with `-init`, whose vocabulary is the old one followed by the new words."""
    table, tokens = scan(job.blocks, settings, job.count)
    corpus = encode(table, tokens, extended(start.vocabulary, table, settings, start.rare), rare=start.rare)
    summarize(corpus, table)
    report.summary(f"{len(corpus.vocabulary) - len(start.vocabulary):,} words are new")
    return corpus


def _require_usable(corpus: Corpus, settings: Word2VecSettings, name: str) -> None:
    corpus.require_pairs(name)
    if settings.context == "line" and corpus.longest_sentence > LONGEST_WINDOW:
        raise Error(
            f"-context line takes lines of at most {LONGEST_WINDOW:,} words, and {name} has one of "
            f"{corpus.longest_sentence:,}; split it, or use -window"
        )


def _warn_of_idle_work(settings: Word2VecSettings, corpus: Corpus, weights: Weights) -> None:
    """Warn of settings that have no effect on this corpus, or make it needlessly slow."""
    if settings.maxn and not len(weights.buckets):
        report.warning(f"no word is long enough for an n-gram of -minn {settings.minn}; lower it")
    if settings.freeze and not len(weights.trainable_parts.rows):
        report.warning("the corpus brings no new word, and -freeze holds all the old ones; no vector will change")
    if settings.softmax and len(corpus.vocabulary) > _SOFTMAX_WORDS:
        report.warning(
            f"-softmax scores all {len(corpus.vocabulary) - 1:,} words for every prediction, which is very slow; "
            "leave it out, or set -max-vocab"
        )


def _snapshot(learner: Word2Vec, rare: RareWords, input_vectors: Floats | None = None) -> Model:
    """Return the model as it stands. The words' `input_vectors` are composed from their rows, unless they are given."""
    settings, vocabulary, weights = learner.settings, learner.vocabulary, learner.weights
    arrays = named_arrays(learner.parameters)
    if input_vectors is None:
        input_vectors = compose(arrays["inputs"], weights.parts) if len(weights.buckets) else arrays["inputs"]
    lists: dict[str, NDArray[Any]] = {"buckets": weights.buckets} if settings.maxn else {}
    lists |= {"rare_words": rare.spellings, "rare_counts": rare.counts} if len(rare.counts) else {}
    return Model(vocabulary.words, vocabulary.counts, settings.stored(), {**arrays, **lists}).finished(input_vectors)


_MAX_SKIPGRAM_RATE = 0.2
"""fastText bears more, and its tutorial uses 0.5. A rate above 1 is taken as it is, and ends in an error."""


def run_fasttext(flags: FastTextSettings, arguments: Sequence[str], cbow: bool) -> Model:
    """Train CBOW or skip-gram, and with `-output` write NAME.bin and NAME.vec."""
    settings = flags.for_training(cbow)
    if not cbow and _MAX_SKIPGRAM_RATE < settings.rate <= 1:
        limit = f"{flags.spelled('alpha')} {_MAX_SKIPGRAM_RATE}"
        report.warning(f"skip-gram's shared steps diverge above {limit}, so this run starts there")
        settings = replace(settings, alpha=_MAX_SKIPGRAM_RATE)
    with VectorJob(settings, settings.corpus_paths(arguments), settings.output) as job:
        job.add(flags.output and f"{flags.output}.vec", partial(write_vectors, format="text"), settings.init)
        if flags.output and flags.save_output:
            job.add(f"{flags.output}.output", _write_output_vectors)
        return train_word2vec(settings, job)


def _choose_engine(settings: Word2VecSettings) -> Callable[[Any], Engine]:
    """Return what starts the engine for a learner, which for word2vec may be a GPU."""
    start = choose_engine(settings)
    if settings.device == "cpu":
        return start
    from w2v.models.word2vec.cuda.engine import prepare

    return prepare(settings)


def _write_output_vectors(stream: BinaryIO, model: Model) -> None:
    write_vectors(stream, Model.of_vectors(model.words, output_matrix(model)), "text")
