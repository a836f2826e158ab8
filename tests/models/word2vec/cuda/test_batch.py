import numpy as np
import pytest

from tests.corpora import as_text, chunk_at, planted_groups, settings_and_corpus
from w2v.corpus.chunks import Chunks
from w2v.errors import Error
from w2v.models.word2vec.cuda.batch import CHUNK, batch_shape, read_chunks

TEXT = as_text(planted_groups(lines=103, length=49)[0])


def read(chunking, epoch, indices):
    tokens, chunks = np.zeros(batch_shape(chunking, 1000), np.int32), np.zeros(chunking.count, CHUNK)
    return read_chunks(chunking, epoch, indices, tokens, chunks), tokens, chunks.tolist()


@pytest.mark.parametrize(("epoch", "first"), [(0, 0), (3, 5)])
def test_the_chunks_and_their_order_are_those_of_the_cpu(epoch, first):
    chunking = Chunks(settings_and_corpus(TEXT)[1], window=5, products_per_word=1, seed=7)
    indices = range(first, chunking.count)
    key, tokens, chunks = read(chunking, epoch, indices)
    assert len(indices) > 10
    for row, index in enumerate(indices):
        expected = chunk_at(chunking, epoch, index)
        assert (key, chunks[row]) == (
            expected.key,
            (expected.offset, expected.start, expected.stop, len(expected.tokens)),
        )
        np.testing.assert_array_equal(tokens[row, : len(expected.tokens)], expected.tokens)


def test_a_scratch_file_that_was_cut_short_is_reported():
    corpus = settings_and_corpus(TEXT)[1]
    chunking = Chunks(corpus, window=5, products_per_word=1, seed=7)
    corpus.tokens._file.truncate(1000)
    with pytest.raises(Error, match="cut short"):
        read(chunking, 0, range(chunking.count))
