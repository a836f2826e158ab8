import pytest

from tests.corpora import settings_and_corpus
from w2v import Error
from w2v.corpus import corpus as corpus_module

TEXT = "b a c a\nrare\n\nc b d a d\n"


def listed(corpus):
    return list(zip(corpus.vocabulary.words, corpus.vocabulary.counts.tolist(), strict=True))


def test_rows_go_by_falling_count_and_then_by_first_appearance():
    assert listed(settings_and_corpus(TEXT)[1]) == [("</s>", 3), ("a", 3), ("b", 2), ("c", 2), ("d", 2), ("rare", 1)]


def test_max_vocab_keeps_exactly_that_many_even_within_a_tie():
    assert settings_and_corpus(TEXT, max_vocab=2)[1].vocabulary.words == ["</s>", "a", "b"]


@pytest.mark.parametrize("block", [1, 3, 1000])
def test_rare_words_and_sentences_of_only_those_vanish(monkeypatch, block):
    monkeypatch.setattr(corpus_module, "_BLOCK_TOKENS", block)
    _, corpus = settings_and_corpus(TEXT, min_count=2)
    assert corpus.tokens.read(0, 99).tolist() == [2, 1, 3, 1, 0, 3, 2, 4, 1, 4, 0]
    assert (corpus.words, corpus.longest_sentence) == (9, 5)


@pytest.mark.parametrize(
    "content",
    ["</s> 7\nc 9\nunseen 5000000000\na 1\n", "\ufeffc\t9 \r\n\r\n  unseen 5000000000\r\na 1\r\n</s> 7"],
    ids=["clean", "typed"],
)
def test_a_vocabulary_file_gives_the_counts_and_is_sorted_and_cut_anew(tmp_path, content):
    (tmp_path / "v").write_bytes(content.encode())
    _, corpus = settings_and_corpus(TEXT, read_vocab=tmp_path / "v", min_count=2)
    assert listed(corpus) == [("</s>", 7), ("unseen", 5_000_000_000), ("c", 9)]
    assert corpus.counts[1:].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [("a 1\nb\n", "line 2: expected"), ("a -1", "line 1"), ("a 1\na 2", "line 2: 'a' is listed twice"), ("", "empty")],
)
def test_a_faulty_vocabulary_file_is_refused_with_its_line(tmp_path, content, message):
    (tmp_path / "v").write_text(content)
    with pytest.raises(Error, match=message):
        settings_and_corpus(TEXT, read_vocab=tmp_path / "v")


def test_a_vocabulary_that_was_split_at_ascii_spaces_only_loses_just_what_cannot_occur(tmp_path, caplog):
    (tmp_path / "v").write_text("a 9\n\u3000 7\n10\xa0km 5\n\ufeff 2\n\ufeffa 1\nb\xa0 4\nc\u30003\n", "utf-8")
    _, corpus = settings_and_corpus(TEXT, read_vocab=tmp_path / "v")
    assert listed(corpus)[1:] == [("a", 10), ("b", 4), ("c", 3)]
    assert "left out 3 of the words" in caplog.text
    assert "never occur" in caplog.text
