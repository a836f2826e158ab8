"""A list as people save it gives its words, or is refused."""

import json

import pytest

from w2v import Error
from w2v.text.word_lists import read_dictionary, read_stop_words

WORDS = ["'ll", "of", "été"]


@pytest.mark.parametrize(
    "text", [json.dumps(WORDS), json.dumps(WORDS, indent=1), str(WORDS), str(set(WORDS))], ids=range(4)
)
def test_stop_words_may_be_a_printed_list(tmp_path, text):
    (tmp_path / "list").write_text(text, "utf-8")
    assert read_stop_words(str(tmp_path / "list")) == WORDS


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_stop_words, "the\t12\nof\t5\n", "line 1: a stop word is one word"),
        (read_stop_words, '{"en": ["the"]}', "not one whole list"),
        (read_stop_words, '["the", "of', "not one whole list"),
        (read_dictionary, "云计算、大数据\n", "line 1: expected one word"),
        (read_dictionary, "云计算|5\n", "line 1: expected one word"),
    ],
)
def test_a_list_that_would_have_another_effect_is_refused(tmp_path, read, text, message):
    (tmp_path / "list").write_text(text, "utf-8")
    with pytest.raises(Error, match=message):
        read(str(tmp_path / "list"))
