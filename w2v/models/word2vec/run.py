"""A word2vec run from start to end: read, set up, train, write."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.corpus import Corpus, encode, scan, summarize
from w2v.corpus.subwords import compose
from w2v.corpus.vocabulary import NO_RARE_WORDS, extended, frequent_words, read_vocabulary
from w2v.errors import UsageError
from w2v.formats.fasttext.file import output_matrix
from w2v.formats.word2vec import write_vectors
from w2v.learner import Engine, named_arrays
from w2v.model import Model
from w2v.models.word2vec.calibration import hold_out, items_to_hide, with_recommender
from w2v.models.word2vec.flags import FastTextSettings, Word2VecSettings
from w2v.models.word2vec.learner import Word2Vec, compiling_word2vec, new_word2vec
from w2v.models.word2vec.subsampling import sample_for_small_vocabulary, with_long_lines_shuffled
from w2v.models.word2vec.warm_start import WarmStart
from w2v.models.word2vec.weights import Weights
from w2v.system import machine
from w2v.training.engines import choose_engine, make_learner
from w2v.training.job import VectorJob
from w2v.training.loop import WORDS_TO_SEE, Loop

Arrays = dict[str, NDArray[Any]]

_SOFTMAX_WORDS = 10_000


def train_word2vec(settings: Word2VecSettings, job: VectorJob) -> Model:
    """Train word2vec on the job's text, from scratch or from `-init`, and write the job's results."""
    start = WarmStart(settings.init, job.init) if settings.init else None
    fingerprints = {}
    if start:
        settings, fingerprints["init"] = start.settings(settings), start.fingerprint()
        job.inherit_tokenizer(start.model)
        job.check_results(settings)
    settings.refuse_idle(settings.keep_rare and not job.keeps_model, "without -save-model", "keep_rare")
    loop = Loop(settings, job, _choose_engine(settings), chosen_later=() if start else ("iter", "sample"))
    job.enter_context(compiling_word2vec(settings))
    valid_text = job.valid_blocks(settings.valid) if settings.valid else None
    if settings.maxn and not job.keeps_model:
        report.warning(
            "the n-grams are not kept, so unknown words will have no vectors; add -save-model FILE to keep them"
        )

    corpus, extras = _read(settings, job, start)
    if start and corpus.longest_sentence < 2:
        loop.skip()
        report.warning(f"the corpus has no pair of words to train on, so the model stays as it is in {settings.init}")
        return job.write(start.unchanged(settings))
    corpus.require_pairs(settings)
    job.require_disk_space(settings, len(corpus.vocabulary) - 1)

    frozen_words = len(start.vocabulary) if start and settings.freeze else 0
    settings, rate_factors = start.paced(settings, corpus) if start else (_fitted(settings, corpus, loop), None)
    old = start.model if start else None
    hidden = items_to_hide(corpus, old) if settings.context == "line" else 0
    learner = make_learner(settings, partial(_new_learner, settings, hidden, frozen_words, rate_factors), corpus)
    weights = learner.weights
    if start:
        start.fill(weights)
    _check_usefulness(settings, corpus, weights)
    validator = None
    if valid_text:
        valid = encode(*scan(valid_text, settings), corpus.vocabulary)
        valid.require_pairs(settings, f"-valid {settings.valid}")
        fingerprints["valid"] = valid.fingerprint()
        validator = Word2Vec(settings, _in_training_order(valid, settings), weights, learns=False)

    loop.run(learner, corpus, partial(_snapshot, learner, extras), validator, fingerprints)
    if not start:
        learner.require_learning([record["loss"] for record in loop.history])
    unmoved = start.restore(weights, (corpus.counts == 0) | settings.freeze) if start and settings.maxn else None
    model = _snapshot(learner, extras, unmoved)
    if settings.read_vocab and not settings.maxn:  # With subwords, a word that never occurs has its n-grams' vector.
        corpus.zero_absent_words(model.vectors)
    if settings.context == "line" and job.keeps_model:
        model = with_recommender(model, corpus, old, settings.seed, settings.workers)
    return job.write(model)


def _new_learner(
    settings: Word2VecSettings, hidden: int, frozen_words: int, rate_factors: Floats | None, corpus: Corpus
) -> Word2Vec:
    """Return a learner for the corpus without `hidden` of its words. Under `-mpi 1` every rank hides the same ones."""
    corpus = _in_training_order(hold_out(corpus, hidden, settings.seed).corpus, settings)
    return new_word2vec(settings, corpus, frozen_words, rate_factors)


def _in_training_order(corpus: Corpus, settings: Word2VecSettings) -> Corpus:
    return with_long_lines_shuffled(corpus, settings.seed) if settings.context == "line" else corpus


def _read(settings: Word2VecSettings, job: VectorJob, start: WarmStart | None) -> tuple[Corpus, Arrays]:
    """Return the corpus, and the model's arrays for `-keep-rare`. In an update, new words follow the old ones."""
    listed = read_vocabulary(settings.read_vocab, settings) if settings.read_vocab else None
    table, text = scan(job.blocks, settings, job.count)
    if start:
        vocabulary = extended(start.vocabulary, table, settings, start.rare)
    else:
        vocabulary = listed or frequent_words(table, settings)
    corpus = encode(table, text, vocabulary)
    summarize(corpus, table)
    if start:
        report.summary(f"{len(vocabulary) - len(start.vocabulary):,} words are new")
    rare = (start.rare if start else NO_RARE_WORDS).updated(table, vocabulary) if settings.keep_rare else NO_RARE_WORDS
    del table
    machine.return_freed_memory()
    return corpus, {"rare_words": rare.spellings, "rare_counts": rare.counts} if len(rare.counts) else {}


def _fitted(settings: Word2VecSettings, corpus: Corpus, loop: Loop) -> Word2VecSettings:
    """Return the settings with defaults of `-iter` and `-sample` that suit a small corpus."""
    settings = loop.with_enough_epochs(settings, corpus.words, WORDS_TO_SEE // settings.recipe.speedup)
    if (sample := loop.resumed("sample")) is None:
        sample = max(settings.sample, sample_for_small_vocabulary(corpus.vocabulary.counts))
    if "sample" in settings.given or sample == settings.sample:
        return settings
    report.summary(f"Chose {settings.spelled('sample')} {sample:g} for a vocabulary of this size")
    return replace(settings, sample=sample)


def _check_usefulness(settings: Word2VecSettings, corpus: Corpus, weights: Weights) -> None:
    """Refuse subwords that this corpus cannot have, and warn of settings that waste time on it."""
    if settings.maxn and not len(weights.buckets):
        raise UsageError(f"no word is long enough for an n-gram of -minn {settings.minn}; lower it, or pass -maxn 0")
    if settings.freeze and not len(weights.trainable_parts.rows):
        report.warning("the corpus brings no new word, and -freeze holds all the old ones; no vector will change")
    if settings.softmax and len(corpus.vocabulary) > _SOFTMAX_WORDS:
        report.warning(
            f"the softmax scores all {len(corpus.vocabulary) - 1:,} words for every prediction, which is very slow; "
            f"use negative sampling, or {settings.remedy(['max_vocab'], ['min_count'])}"
        )


def _snapshot(learner: Word2Vec, extras: Arrays, input_vectors: Floats | None = None) -> Model:
    """Return the model as it stands. The words' `input_vectors` are composed from their rows, unless they are given."""
    settings, vocabulary, weights = learner.settings, learner.vocabulary, learner.weights
    arrays = named_arrays(learner.parameters)
    if input_vectors is None:
        inputs = arrays["inputs"]
        input_vectors = compose(inputs, weights.parts, settings.workers) if len(weights.buckets) else inputs
    arrays |= {"buckets": weights.buckets} if settings.maxn else {}
    return Model(vocabulary.words, vocabulary.counts, settings.stored(), arrays | extras).finished(input_vectors)


def run_fasttext(flags: FastTextSettings, arguments: Sequence[str], cbow: bool) -> Model:
    """Train CBOW or skip-gram, and with `-output` write NAME.bin and NAME.vec."""
    settings = flags.for_training(cbow)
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
