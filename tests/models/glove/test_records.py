import math

import numpy as np
import pytest

from tests.corpora import as_text, settings_and_corpus
from tests.naive_counts import pair_counts, random_sentences
from w2v.corpus.cooccurrence import partition_count
from w2v.learner import train_chunks
from w2v.models.glove.flags import GloveSettings
from w2v.models.glove.learner import Glove
from w2v.models.glove.records import make_records
from w2v.models.glove.step import new_weights

SENTENCES = random_sentences(100, 300)


def prepared(**flags):
    settings, (_, corpus) = GloveSettings.parse(flags), settings_and_corpus(as_text(SENTENCES))
    return settings, corpus, make_records(corpus, settings)


def test_a_record_holds_the_logarithm_and_the_weight_of_its_count():
    _, corpus, records = prepared(window=3, symmetric=0, x_max=2, alpha=0.5)
    words, counts = corpus.vocabulary.words, pair_counts(SENTENCES, 3, symmetric=False)
    found = np.concatenate(list(records.chunks)).tolist()
    assert sorted((words[word], words[context]) for word, context, *_ in found) == sorted(counts)
    for word, context, *numbers in found:
        count = counts[words[word], words[context]]
        assert numbers == pytest.approx([math.log(count), min(1, (count / 2) ** 0.5)])


def test_records_are_grouped_by_tile_and_shuffled_within_it():
    _, corpus, records = prepared()
    chunk = records.chunks[0]
    tiles = chunk["context"] % partition_count(len(corpus.vocabulary))
    assert tiles[0] < tiles[-1] and (np.diff(tiles) >= 0).all()
    assert 0.4 < (np.diff(chunk["word"]) < 0).mean() < 0.6
    assert not np.array_equal(chunk, prepared(seed=2)[2].chunks[0])


@pytest.mark.parametrize("symmetric", [True, False])
def test_an_epoch_takes_one_step_for_every_cell(symmetric):
    settings, corpus, records = prepared(symmetric=symmetric)
    learner = Glove(settings, records, new_weights(len(corpus.vocabulary), 4, 1), corpus.words)
    stats = [train_chunks(learner.worker(1), 0, [index]) for index in range(learner.chunks)]
    assert sum(stats.predictions for stats in stats) == records.cells == len(pair_counts(SENTENCES, 15, symmetric))
    assert sum(stats.words for stats in stats) == sum(map(len, SENTENCES))
