"""A GloVe run from start to end: read, count, train, write."""

from functools import partial

from w2v import report
from w2v.corpus.corpus import read_corpus
from w2v.engines.threads import Threads
from w2v.formats.model import Model
from w2v.models.glove.learner import Glove
from w2v.models.glove.records import make_records
from w2v.models.glove.weights import new_weights, require_room
from w2v.settings.counts import GloveSettings
from w2v.training.job import Job
from w2v.training.loop import Loop, Trainee


def train_glove(settings: GloveSettings, job: Job) -> Model:
    loop = Loop(settings, settings.stored(), job)
    corpus = read_corpus(job.blocks, settings)
    corpus.require_pairs()
    vocabulary = corpus.vocabulary
    size = settings.vector_size(len(vocabulary) - 1)
    require_room(len(vocabulary), size)
    records = make_records(corpus, settings)
    report.summary(f"Counted {records.cells:,} distinct pairs")
    job.require_room(settings, len(vocabulary) - 1)

    weights = new_weights(len(vocabulary), size, settings.seed)
    live = Model(vocabulary.words, vocabulary.counts, settings.stored(), weights.arrays())
    finished = partial(live.finished, live.arrays["inputs"])
    learner = Glove(settings, records, weights, corpus.words)
    loop.run(Trainee(learner, corpus, live, finished), lambda: Threads(learner, settings.workers))
    return job.write(finished())
