"""Lines and unknown words, from the text to the chunks that a model reads."""

import tracemalloc
from collections import Counter
from itertools import pairwise, repeat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.corpus import blocks, chunks
from w2v.corpus import corpus as corpus_module
from w2v.corpus.chunks import LineChunk, LineChunks, read_lines
from w2v.corpus.corpus import encode, read_corpus
from w2v.corpus.counting import ScannedText, count_words
from w2v.corpus.table import WordTable
from w2v.corpus.vocabulary import Vocabulary
from w2v.jit.compiler import kernel
from w2v.settings.corpus import Reading

KNOWN = ["</s>", "a", "<unk>", "é", "#yes"]
TOKENS = st.sampled_from([*KNOWN, "b", "中", "#no", "x" * 1001])
LINES = st.lists(st.lists(TOKENS, max_size=6).map(" ".join), max_size=8)


def naive_line(line, unknown):
    """The tokens of one line, with `</s>` after each sentence that has any."""
    tokens = []
    for word in [*line.split(), "</s>"]:
        if len(word) > 1000 or (word == "</s>" and tokens[-1:] in ([], ["</s>"])):
            continue
        if word in KNOWN:
            tokens.append(word)
        elif unknown == "map":
            tokens.append("<unk>")
    return tokens


def spelled(corpus, line_chunks):
    """(line number, tokens) for each line of the chunks."""
    words = corpus.vocabulary.words
    return [
        (number, [words[token] for token in chunk.tokens[start:stop]])
        for chunk in line_chunks
        for number, (start, stop) in enumerate(pairwise(chunk.offsets), chunk.first)
    ]


def scanned_in_shares(shares, workers, size):
    """Scan each share on its own, in blocks of `size` characters, and merge them as the ranks of a job do."""
    table, text = WordTable(), ScannedText(None, keep_lines=True)
    for share in shares:
        own = ScannedText(None, keep_lines=True)
        pieces = [share[start : start + size] for start in range(0, len(share), size)]
        ids = table.merge(count_words(blocks.whole_word_blocks(pieces), workers, own))
        for block, line_ends in own.pieces(size):
            text.append(ids.take(block), line_ends)
    return table, text


@kernel
def read_in_kernel(order, index, tokens, offsets):
    chunk = read_lines(order, index, tokens, offsets)
    return len(chunk.tokens), len(chunk.offsets), chunk.first, chunk.offset


def chunks_of_epoch(cut, epoch):
    for index in range(cut.count):
        tokens, offsets = cut.new_buffers()
        length, bounds, first, offset = read_in_kernel(cut.order(epoch), index, tokens, offsets)
        yield LineChunk(tokens[:length], offsets[:bounds], first, offset)


@pytest.mark.parametrize("unknown", ["drop", "map"])
@given(
    shares=st.lists(LINES, min_size=1, max_size=3),
    workers=st.integers(1, 3),
    size=st.sampled_from([1, 2, 7, 10_000]),
    closed=st.booleans(),
)
def test_every_line_keeps_its_number_however_the_work_is_split(monkeypatch, unknown, shares, workers, size, closed):
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 1)
    monkeypatch.setattr(blocks, "_BATCH_CHARACTERS", 1)
    monkeypatch.setattr(corpus_module, "_BLOCK_TOKENS", size)
    monkeypatch.setattr(chunks, "_BLOCK_LINES", size)
    monkeypatch.setattr(chunks, "_MAX_LENGTH", size)
    texts = ["\n".join(lines) + ("\n" if closed else "") for lines in shares]
    vocabulary = Vocabulary(KNOWN, np.ones(len(KNOWN), np.int64))
    corpus = encode(*scanned_in_shares(texts, workers, size), vocabulary, unknown)

    expected = [naive_line(line, unknown) for text in texts for line in text.splitlines()]
    cut = LineChunks(corpus, products_per_word=1, seed=1)
    assert spelled(corpus, cut.in_order()) == list(enumerate(expected))
    assert sorted(spelled(corpus, chunks_of_epoch(cut, 3))) == list(enumerate(expected))
    counts = Counter(token for line in expected for token in line)
    assert corpus.counts[1:].tolist() == [counts[word] for word in KNOWN[1:]]
    assert corpus.unknown_count == sum(word in ("b", "中", "#no") for word in " ".join(texts).split())


def read(text, unknown="drop", keep_lines=True, **flags):
    settings = Reading.parse({"min_count": 1, **flags})
    return read_corpus(blocks.whole_word_blocks([text]), settings, keep_lines=keep_lines, unknown=unknown)


def listed(vocabulary):
    return list(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))


def test_lines_are_numbered_through_all_files_whatever_ends_them(tmp_path):
    for name, content in enumerate([b"a\r\n\r\nb", b"", b"\n", b"a b\n"]):
        (tmp_path / str(name)).write_bytes(content)
    settings = Reading.parse({"min_count": 1})
    corpus = read_corpus(blocks.file_blocks([str(tmp_path)], settings), settings, keep_lines=True)
    assert corpus.line_offsets.read(0, 99).tolist() == [0, 2, 2, 4, 4, 7]


def test_each_epoch_takes_even_chunks_in_an_order_of_its_own():
    corpus = read("a b c\n" * 5000 + "\n" * 5000)
    cut = LineChunks(corpus, products_per_word=1, seed=1)
    first, second = ([chunk.first for chunk in chunks_of_epoch(cut, epoch)] for epoch in (0, 1))
    assert sorted(first) != first != second
    assert first == [chunk.first for chunk in chunks_of_epoch(LineChunks(corpus, 1, seed=1), 0)]
    sizes = [len(chunk.tokens) + len(chunk.offsets) for chunk in cut.in_order()][:-1]
    assert len(sizes) >= 60
    assert max(sizes) - min(sizes) <= 5


def test_rare_words_and_a_literal_unk_are_one_word_that_is_ranked_by_their_sum(caplog):
    corpus = read("a a a a x <unk> y b b\n", "map", min_count=2)
    assert listed(corpus.vocabulary) == [("</s>", 1), ("a", 4), ("<unk>", 3), ("b", 2)]
    assert corpus.tokens.read(0, 99).tolist() == [1, 1, 1, 1, 2, 2, 2, 3, 3, 0]
    assert listed(read("a a b c\n", "map", max_vocab=2).vocabulary)[1:] == [("<unk>", 2), ("a", 2)]
    assert listed(read("a\n", "map").vocabulary)[1:] == [("a", 1), ("<unk>", 0)]
    assert "lacks" not in caplog.text


def test_a_saved_vocabulary_with_unk_gives_the_same_corpus(tmp_path):
    text = "a a a a x <unk> y b b\n"
    corpus = read(text, "map", min_count=2)
    with open(tmp_path / "saved", "wb") as stream:
        corpus.vocabulary.write(stream)
    assert read(text, "map", min_count=2, read_vocab=tmp_path / "saved").fingerprint() == corpus.fingerprint()


def test_the_fingerprint_covers_lines_and_unknown_words():
    texts = ["a a x\n", "a x a\n", "\na a x\n"]
    assert len({read(text, "map", min_count=2).fingerprint() for text in texts}) == len(texts)


def test_memory_does_not_follow_the_number_of_lines(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 1 << 14)
    monkeypatch.setattr(corpus_module, "_BLOCK_TOKENS", 1 << 14)
    monkeypatch.setattr(chunks, "_BLOCK_LINES", 1 << 14)
    settings, lines = Reading.parse({"threads": 1}), 4_000_000
    read("a\n")  # Compiling takes memory too.
    tracemalloc.start()
    text = blocks.whole_word_blocks(repeat("a\n" * 500 + "\n" * 500, lines // 1000))
    cut = LineChunks(read_corpus(text, settings, keep_lines=True), products_per_word=1, seed=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert cut.lines == lines
    assert peak < 2 * lines
