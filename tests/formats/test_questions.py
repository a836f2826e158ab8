import pytest

from w2v import Error
from w2v.formats.questions import read_pairs, read_questions


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "set").write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / "set")

    return write


@pytest.mark.parametrize(
    "content",
    [
        ": family\nman woman king queen\n",
        "\ufeff# a comment\r\n\r\n:family\r\n man  woman\tking queen ",
        "word1,word2,word3,word4\n: family,,,\nman,woman,king,queen\n,,,\n",
        '": family"\n"man";"woman";"king";"queen"\n',
        ": family\na\tb\tc\texpected\nman, woman, king, queen\n",
    ],
)
def test_questions_are_read_however_they_were_saved(file, content):
    assert read_questions(file(content)) == [("family", [["man", "woman", "king", "queen"]])]


def test_questions_need_no_section_and_may_hold_punctuation(file):
    assert read_questions(file('1,000 2,000 3,000 "\n')) == [("questions", [["1,000", "2,000", "3,000", '"']])]


@pytest.mark.parametrize(
    "content",
    [
        "tiger\tcat\t7.5\n",
        "# Title\n# Word 1\tWord 2\tHuman (mean)\ntiger cat 7.50",
        "\ufeffWord 1,Word 2,Human (mean)\r\ntiger,cat,7.5,\r\n",
        'word1;word2;SimLex999\n"tiger";"cat";7,5\n',
        'tiger, cat, "7,5"\n',
    ],
)
def test_pairs_are_read_however_they_were_saved(file, caplog, content):
    assert read_pairs(file(content)) == [("tiger", "cat", 7.5)]
    assert not caplog.text


def test_a_pair_may_hold_spaces_or_commas(file):
    assert read_pairs(file("new york\tcity\t1\n1,000 2,000 5\n")) == [("new york", "city", 1), ("1,000", "2,000", 5)]


def test_a_first_pair_without_a_score_is_not_skipped_silently(file, caplog):
    assert len(read_pairs(file("tiger,cat,n/a\nbook,paper,7\n"))) == 1
    assert "line 1 has no score" in caplog.text


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_questions, ": family\nman woman king\n", "line 2: a question is four words"),
        (read_questions, ": family\n", "holds no questions"),
        (read_questions, b"a b c d\ncaf\xe9 b c d\n", "line 2: this file must be UTF-8"),
        (read_pairs, "a b 1\nc d nan\n", "line 2: a pair is"),
        (read_pairs, "old\tnew\tA\t1.58\n", "line 1: .*no other column"),
        (read_pairs, "a b 1\n".encode("utf-16"), "line 1: this file must be UTF-8"),
        (read_pairs, "", "holds no pairs"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(file, read, content, message):
    with pytest.raises(Error, match=message):
        read(file(content))
