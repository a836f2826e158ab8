"""A GloVe run from start to end: read, count, train, write."""

from functools import partial

from w2v.corpus.corpus import read_corpus
from w2v.learner import named_arrays
from w2v.model import Model
from w2v.models.glove.flags import GloveSettings
from w2v.models.glove.learner import new_glove
from w2v.training.engines import choose_engine, make_learner
from w2v.training.job import VectorJob
from w2v.training.loop import Loop


def train_glove(settings: GloveSettings, job: VectorJob) -> Model:
    """Train GloVe on the job's text, and write the job's results."""
    loop = Loop(settings, job, choose_engine(settings), chosen_later=["iter"])
    corpus = read_corpus(job.blocks, settings, job.count)
    corpus.require_pairs(settings)
    settings = loop.with_enough_epochs(settings, corpus.words)
    vocabulary = corpus.vocabulary
    job.require_disk_space(settings, len(vocabulary) - 1)
    learner = make_learner(settings, partial(new_glove, settings), corpus)

    def snapshot() -> Model:
        arrays = named_arrays(learner.parameters)
        return Model(vocabulary.words, vocabulary.counts, settings.stored(), arrays).finished(arrays["inputs"])

    loop.run(learner, corpus, snapshot)
    model = snapshot()
    corpus.zero_absent_words(model.vectors)
    return job.write(model)
