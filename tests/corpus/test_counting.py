import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.corpus import blocks
from w2v.corpus.counting import ScannedText, count_words, find_words
from w2v.corpus.table import WordTable

SPACES = [chr(point) for point in range(0x110000) if chr(point).isspace()] + ["\0", "\ufeff"]
FRAGMENTS = [*"abé中😀\u2013\u3001\u200b\x01", "</s>", "</s", "abcdefgh", "abcdefghi", "x" * 999, "é" * 500, "\n", " "]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from(SPACES) | st.characters(codec="utf-8")).map("".join)


def naive_tokens(text):
    tokens = []
    for token in re.sub("[\0\ufeff]", " ", text + "\n").replace("\n", " </s> ").split():
        repeats_an_end = token == "</s>" and tokens[-1:] in ([], ["</s>"])
        if len(token.encode()) <= 1000 and not repeats_an_end:
            tokens.append(token)
    return tokens


def scanned(pieces, workers=1):
    text = ScannedText(None)
    table = count_words(blocks.whole_word_blocks(pieces), workers, text)
    return table, table.words(text.tokens.read(0, len(text.tokens)))


@given(text=texts, cuts=st.lists(st.integers(0, 3000)), workers=st.integers(1, 3))
def test_tokens_and_counts_equal_str_split_wherever_blocks_are_cut(monkeypatch, text, cuts, workers):
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 1)
    monkeypatch.setattr(blocks, "_BATCH_CHARACTERS", 1)
    bounds = [0, *sorted(cut % (len(text) + 1) for cut in cuts), len(text)]
    table, tokens = scanned([text[start:stop] for start, stop in pairwise(bounds)], workers)
    expected = naive_tokens(text)
    assert tokens == expected
    counted = list(zip(table.words(np.arange(len(table))), table.counts, strict=True))
    assert counted == list(({"</s>": 0} | Counter(expected)).items())


def test_every_unicode_space_separates():
    assert scanned(["w".join(SPACES)])[1].count("w") == len(SPACES) - 1


def test_words_that_share_their_first_bytes_stay_apart_as_the_table_grows():
    prefixes = ["", "8_bytes_", "same_first_sixteen_", "x" * 260]
    words = [f"{prefix}{number}" for number in range(20_000) for prefix in prefixes]
    table, tokens = scanned([" ".join(words) + " "] * 2, workers=2)
    assert tokens == [*words, *words, "</s>"]
    assert (table.counts[1:] == 2).all()


def test_a_separator_is_found_at_every_place_in_a_stretch_of_bytes():
    words = ["x" * length for length in range(1, 200)]
    for space in " \xa0\u3000":
        assert scanned([space.join(words)])[1] == [*words, "</s>"]


def test_words_that_were_looked_up_before_others_were_added_get_the_same_ids():
    table = WordTable(capacity=2)
    early = table.look_up(find_words(b"c a d c e ")[0])
    assert table.add(find_words(b"a b c ")[0]).tolist() == [1, 2, 3]
    assert table.add(early).tolist() == [3, 1, 4, 3, 5]
    assert table.counts.tolist() == [0, 2, 1, 3, 1, 1]


def test_the_ids_are_the_same_at_any_thread_count_while_the_table_grows(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 1)
    words = [f"w{number}" * (1 + number % 3) for number in np.random.default_rng(0).zipf(1.1, 300_000).tolist()]
    for workers in (1, 8):
        table, tokens = scanned([f"{word} " for word in words], workers)
        assert tokens == [*words, "</s>"]
        assert table.words(np.arange(1, len(table))) == list(dict.fromkeys(words))


def test_an_endless_token_is_skipped_once_without_being_held(monkeypatch, caplog):
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 1)
    monkeypatch.setattr(blocks, "_BATCH_CHARACTERS", 1)
    pieces = ["a ", *["x" * 700] * 100, " b ", "y" * 1001]
    assert max(map(len, blocks.whole_word_blocks(pieces))) < 2000
    assert scanned(pieces)[1] == ["a", "b", "</s>"]
    assert "skipped 2 tokens" in caplog.text


def test_counts_pass_two_to_the_32():
    table, _ = scanned(["a"])
    table.counts[1] = 2**32 - 1
    table.merge(scanned(["a a"])[0])
    assert table.counts[1] == 2**32 + 1


@pytest.mark.parametrize("unit", ["a\n", "a\x85", "a\u3000b\n", "é\n", "a </s>\0"])
def test_the_densest_texts_have_room_for_all_their_words(unit):
    spans, _ = find_words((unit * 999).encode())
    assert len(spans.starts) == 999 * len(unit.replace("\0", "").replace("\n", " </s>").split())
