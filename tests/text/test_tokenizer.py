import gzip
import pickle
import re
import sys
import unicodedata
from itertools import cycle, islice

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import w2v
from w2v.errors import Error
from w2v.settings.corpus import TokenizeSettings
from w2v.text import spacing, tokenizer


def tokenized(pieces, settings):
    return tokenizer.Pipeline(tokenizer.Rules.read(settings)).run(pieces)


def tokenize(*pieces, **flags):
    return "".join(tokenized([*pieces, "\n"], TokenizeSettings.parse(flags))).removesuffix("\n")


def in_pieces(text, length):
    return [text[start : start + length] for start in range(0, len(text), length)]


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("  Hello, World!  ", "hello world"),
        ("“Don’t,” she said—'twas the dogs' bone…", "don't she said twas the dogs bone"),
        ("well-known U.S. e‑mail and/or", "well known u s e mail and or"),
        ("new_york _stressed_ __init__", "new_york stressed init"),
        ("3.14, 1,000 and 2. In 1990's v2.x $5 10% m² ٣٫١٤", "3.14 1,000 and 2 in 1990's v2 x 5 10 m² ٣٫١٤"),
        ("Ｗ２Ｖ　３．１４，１５", "w2v 3.14 15"),
        ("Cafe\u0301 CAFÉ ｅ\u0301 J\u030c \u1112\u1161\u11ab", "café café é ǰ 한"),
        ("हिन्दी भाषा। ภาษาไทย\u200bง่าย", "हिन्दी भाषा ภาษาไทย ง่าย"),
        ("می\u200cخواهم\u200c क्\u200dष അവന്\u200d \u200dx", "می\u200cخواهم क्\u200dष അവന്\u200d x"),
        ("co\u00adoperate \u200fשלום\u200e צה״ל col·legi", "cooperate שלום צה״ל col·legi"),
        ("ΟΔΟΣ.ΑΘΗΝΑΣ ΟΔΟΣ İstanbul I\u0307zmir Straße", "οδος αθηνας οδος istanbul izmir straße"),
        ("I ❤\ufe0f 👩\u200d👧 you =\u0338 \u0301", "i you"),
        ("\ufeffa\ufeffb\0c\u00a0d\u2028e\tf", "a b c d e f"),
        ("caf\ufffde", "caf\ufffde"),
        ("one.\n\n* * *\n two </s> three", "one\n\n\ntwo\nthree"),
        ("你好。世界", "你好 世界"),
    ],
)
def test_prose_becomes_words_however_it_is_cut(raw, words):
    assert tokenize(raw) == words
    assert tokenize(*raw) == words


def test_lowercase_can_be_turned_off():
    assert tokenize("İzmir, ＮＹ E\u0301", lowercase=0) == "İzmir NY É"


def naive(text):
    letters = r"[aBΣ中12][\u0301\u093f\u200d]*"
    word = re.compile(rf"{letters}(?:(?:['_\u200c]|(?<=\d)[.,](?=\d))?{letters})*")
    lines = text.replace("</s>", "\n").replace("\u00ad", "").replace("’", "'").replace("２", "2").split("\n")
    return unicodedata.normalize("NFC", "\n".join(" ".join(word.findall(line)) for line in lines).lower())


characters = st.sampled_from([*"aaBBΣ中11２  \n.,'’_-—\u0301\u093f\u200c\u200d\u00ad", "</s>"])


@given(st.lists(characters, min_size=30, max_size=200).map("".join), st.integers(1, 50))
def test_words_are_those_of_a_regular_expression_on_the_whole_text(text, length):
    assert tokenize(*in_pieces(text, length)) == naive(text)


@pytest.mark.parametrize("language", [None, "zh"])
@pytest.mark.parametrize("unit", ["some words ", "a.b,", "e\u0301", "1.", "我们喜欢北京"])
def test_an_endless_line_is_passed_on_as_it_comes(unit, language):
    pieces = cycle([unit * (spacing.STEP_CHARACTERS // len(unit))])
    early = "".join(islice(tokenized(pieces, TokenizeSettings(language=language)), 3))
    assert len(early) > spacing.STEP_CHARACTERS / 2
    assert early.startswith(tokenize(unit * 100, language=language))


def test_a_word_longer_than_a_step_stays_whole(monkeypatch):
    monkeypatch.setattr(spacing, "STEP_CHARACTERS", 7)
    assert tokenize("x " + "e\u0301'1.2" * 40 + " y") == "x " + "é'1.2" * 40 + " y"


def test_each_file_ends_a_line_and_line_ends_are_unified(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbfOne,\r\ntwo\rthree")
    (tmp_path / "b.txt").write_bytes(gzip.compress(b"Four.\n"))
    assert b"".join(tokenizer.tokenized_files([str(tmp_path)], TokenizeSettings())) == b"one\ntwo\nthree\nfour\n"


def test_a_text_without_words_gets_a_warning(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("...")
    assert b"".join(tokenizer.tokenized_files([str(tmp_path)], TokenizeSettings())) == b"\n"
    assert "no words" in caplog.text


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("我们喜欢北京。你呢？！“很好。”\n\n再见", "我们 喜欢 北京\n你 呢\n很 好\n再见"),
        ("。我们用Ｐython3.11写café，don’t学习。", "我们 用 python3.11 写 café don't 学习"),
        ("他说‘ok’然后约翰·史密斯来了", "他 说 ok 然后 约翰 史密斯 来 了"),
    ],
)
def test_chinese_is_split_into_words_and_sentences(raw, words):
    assert tokenize(raw, language="zh") == words
    assert tokenize(*raw, language="zh") == words


def test_chinese_without_punctuation_has_no_word_split_between_steps(monkeypatch):
    monkeypatch.setattr(spacing, "STEP_CHARACTERS", 101)
    assert tokenize("我们喜欢中华人民共和国" * 200, language="zh").split() == ["我们", "喜欢", "中华人民共和国"] * 200


def test_a_missing_zh_extra_is_named_before_any_reading(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(Error, match=r'pip install "\.\[zh\]"'):
        tokenized([], TokenizeSettings(language="zh"))


def test_an_endless_run_of_marks_is_cut_short():
    text = "x" + "\u0301" * 100_000 + "y z\n"
    assert "".join(tokenized([text], TokenizeSettings())) == "x" + "\u0301" * 1000 + "y z\n"


def with_lists(tmp_path, text, lists, **flags):
    for name, content in lists.items():
        (tmp_path / name).write_text(content, "utf-8-sig", newline="\r\n")
    settings = TokenizeSettings.parse({name: tmp_path / name for name in lists} | flags)
    whole = "".join(tokenized([text], settings))
    assert "".join(tokenized(text, settings)) == whole  # A character at a time.
    served = pickle.loads(pickle.dumps(w2v.Tokenizer(**{name: tmp_path / name for name in lists}, **flags)))
    assert served(text) == whole.split()
    return whole


def test_stop_words_go_before_phrases_are_joined_and_lines_stay(tmp_path):
    lists = {"stop_words": "The\nDon’t\n", "phrases": "new\tyork\nyork\tcity\n"}
    text = "The New York city, don't!\nthe\nnew\nyork the city\n"
    assert with_lists(tmp_path, text, lists) == "new_york city\n\nnew\nyork_city\n"


def test_the_words_of_a_chinese_dictionary_stay_whole(tmp_path):
    lists = {"dictionary": "T恤 3 n\nc++\n凯特琳很 nz\nEdu Trust认证 2000\n"}
    text = "凯特琳很爱Ｔ恤和C++，abc++和edu trust认证\U000f0000\n"
    assert with_lists(tmp_path, text, lists, language="zh") == "凯特琳很 爱 t恤 和 c++ abc 和 edu_trust认证\n"


def test_chinese_keeps_phrases_and_if_asked_its_lines(tmp_path):
    text = "我爱纽约_时报。好</s>的\n\n！\nnew_york\n"
    assert with_lists(tmp_path, text, {}, language="zh", split_sentences=0) == "我 爱 纽约_时报 好 的\n\n\nnew_york\n"


def test_saved_phrases_join_new_text_as_phrase_did(cli, tmp_path):
    (tmp_path / "a").write_text("".join(f"w{n} new york city x{n} los angeles\n" for n in range(50)))
    cli("phrase", "a", "-threshold", 1, "-save-phrases", "1", "-output", "b")
    twice = cli("phrase", "b", "-threshold", 1, "-save-phrases", "2").stdout
    assert (tmp_path / "2").read_text() == "new_york\tcity\n"
    assert cli("tokenize", "a", "-phrases", "1", "-phrases", "2").stdout == twice.replace("\n ", "\n").lstrip()


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("__label__pos Good, great!", "__label__pos good great"),
        (
            "\ufeff__label__A-b.C\t__label__中文\u00a0It's\n\nBad. __label__x",
            "__label__A-b.C __label__中文 it's\n\nbad __label__x",
        ),
        ("a__label__b (__label__c) \ufdd0 __lab", "a label b label c lab"),
        ("x" * 1500 + "__label__y __label__z", "x" * 1500 + " label y __label__z"),
    ],
)
def test_labels_pass_through_whole_however_the_text_is_cut(raw, words):
    assert tokenize(raw) == tokenize(*raw) == tokenize(*in_pieces(raw, 7)) == words


def test_labels_of_chinese_pass_through_and_keep_their_line(tmp_path):
    text, lists = "__label__好评 我爱北京。好\n", {"stop_words": "我\n"}
    assert with_lists(tmp_path, text, lists, language="zh", split_sentences=0) == "__label__好评 爱 北京 好\n"
    with pytest.raises(Error, match=r"has labels.*-split-sentences 0"):
        tokenize(text, language="zh")


def test_no_phrase_takes_in_a_label(cli):
    text = "".join(f"__label__a new york w{n} __label__b\n" for n in range(30))
    assert cli("phrase", "-", "-threshold", 1, stdin=text).stdout.split()[:4] == [
        "__label__a",
        "new_york",
        "w0",
        "__label__b",
    ]


@pytest.mark.parametrize("content", ["the, of, was\n", "# English words\nthe;of\n,\nwas,\n", '"the","of"\twas\n'])
def test_stop_words_may_stand_between_commas(tmp_path, content):
    assert with_lists(tmp_path, "The end of it was 1,000\n", {"stop_words": content}) == "end it 1,000\n"


@pytest.mark.parametrize(
    "line", ["蓝瘦香菇,5,n", "蓝瘦香菇;5", '"蓝瘦香菇","5","N"', "蓝瘦香菇,n", "蓝瘦香菇,,", "蓝瘦香菇，5"]
)
def test_a_dictionary_may_come_from_a_spreadsheet(tmp_path, line):
    assert with_lists(tmp_path, "我蓝瘦香菇\n", {"dictionary": f"{line}\n"}, language="zh") == "我 蓝瘦香菇\n"


@pytest.mark.parametrize(("flag", "line"), [("stop_words", "the of was"), ("dictionary", "云计算,蓝瘦香菇")])
def test_a_line_of_a_list_that_could_have_no_effect_is_refused(tmp_path, flag, line):
    with pytest.raises(Error, match=f"line 2: .*{line}"):
        with_lists(tmp_path, "", {flag: f"a\n{line}\n"}, language="zh")


ASCII_LINES = st.lists(st.text(st.sampled_from("aaB19'_.,- \t\r") | st.characters(max_codepoint=127), max_size=20))


@hypothesis_settings(max_examples=500)
@given(ASCII_LINES, st.booleans(), st.booleans())
def test_short_lines_get_the_words_that_a_stream_gets(lines, lowercase, has_lists):
    lists = (["1"], [[["a", "B"]]]) if has_lists else ([], [])
    pipeline = tokenizer.Pipeline(tokenizer.Rules(lowercase, None, True, {}, *lists))
    text = "".join(f"{line}\n" for line in [*lines, "a 1 B"])
    assert pipeline.block(text.encode()).decode() == "".join(pipeline.run([text], keep_lines=True))


def test_the_state_of_a_release_s_pickle_gives_the_same_tokenizer():
    flags = {"lowercase": 0, "language": None, "split_sentences": None}
    old = object.__new__(w2v.Tokenizer)
    old.__setstate__(
        {"flags": flags, "lists": {"dictionary": {}, "stop_words": ["in"], "phrases": [[("New", "York")]]}}
    )
    assert old("Alone in New York!") == pickle.loads(pickle.dumps(old))("Alone in New York!") == ["Alone", "New_York"]
