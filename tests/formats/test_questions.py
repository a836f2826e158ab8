import pytest

from w2v import Error
from w2v.formats.pairs import read_pairs
from w2v.formats.questions import read_questions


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
        "Details,,Values\nword1,word2,score\ntiger,cat,7.5\n",
        "Wort;Partner;Urteil\ntiger;cat;7,5\n",
        "word1,word2,score\nconcrete words\ntiger,cat,7.5\n",
    ],
)
def test_pairs_are_read_however_they_were_saved(file, caplog, content):
    assert read_pairs(file(content)) == [("tiger", "cat", 7.5)]
    assert not caplog.text


@pytest.mark.parametrize(
    ("header", "row", "said"),
    [
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)\n", "{}\t{}\tN\t{}\t4.9\t1.2", "4 (SimLex999)"),
        ("", "{}\t{}\t{}\t7\t8\t\t", "3"),
        ("", "{}\t{}\tV\t{}\tSYNONYMS", "4"),
        ("Word 1,Word 2,Human (mean),1,2\n", "{},{},{},9,7", "3 (Human (mean))"),
        ("", "t\t{}\t{}\t{}", "4"),
        ("", '1\t{}\tn\t{}\tn\t" so <b> it </b> said\tand more\t{}\t3\t4', "8"),
        ("WORD1 WORD2 POS TYPE AVG_SCORE STD SCORES..\n", "{} {} N hyp-1 {} 1.1 5 6 4", "5 (AVG_SCORE)"),
        ("Mean,Stdev,Term1,Term2,CUI1\n", '{2},0.3,"{0}","{1}",C01', "1 (Mean)"),
        (",word1,word2,similarity\n", "0,{},{},{}", "4 (similarity)"),
        ("Our ratings\nid;a;b;score 1;SD of mean;Average\n", "p1;{};{};1;0,5;{}", "6 (Average)"),
        ("# Word 1\tWord 2\trater\tscore\n", "{}\t{}\t1\t{}", "4 (score)"),
        ("word1,word2,votes,similarity\n", "{},{},12,{}", "4 (similarity)"),
        ("word1,word2,mean_freq,human\n", "{},{},120,{}", "4 (human)"),
    ],
    ids=[
        "SimLex",
        "RW",
        "SimVerb",
        "WordSim-raters",
        "WordSim-labels",
        "SCWS",
        "HyperLex",
        "UMNSRS",
        "pandas",
        "sheet",
        "comment",
        "votes",
        "frequency",
    ],
)
def test_the_score_is_found_among_further_columns_and_named(file, caplog, header, row, said):
    caplog.set_level("INFO")
    pairs = [("cat", "dog", 7.5), ("car", "bus", 8.1), ("cat", "bus", 0.4)]
    assert read_pairs(file(header + "".join(row.format(*pair) + "\n" for pair in pairs))) == pairs
    assert caplog.messages[-1].endswith(f"the score is column {said}")


@pytest.mark.parametrize("delimiter", "\t;")
def test_decimal_commas_in_further_columns_are_no_delimiters(file, delimiter):
    assert read_pairs(file(delimiter.join(["cat", "dog", "7,5", "4,9"]))) == [("cat", "dog", 7.5)]


def test_a_pair_may_hold_spaces_or_commas(file):
    assert read_pairs(file("new york\tcity\t1\n1,000 2,000 5\n")) == [("new york", "city", 1), ("1,000", "2,000", 5)]


@pytest.mark.parametrize("above", ["", "Ratings of 12 May 2024\nCollected in 2024\nA\nB\n,,\n"])
@pytest.mark.parametrize(
    ("header", "row"),
    [("Word1,Word2,1,2,Average Score", "{},{},1,2,{}"), ("a,b,1,2,Mean", "{},{},1,2,{}"),
     ("Word1,Word2,1,2,3", "{},{},{c},,{c}"), ("first;second;Rater 1;Rater 2", "{};{};{low};{high}")],
)  # fmt: skip
def test_the_mean_of_the_raters_is_the_score_under_any_headings(file, above, header, row):
    pairs = [("cat", "dog", 7.5), ("car", "bus", 8), ("cat", "bus", 1)]
    rows = [row.format(a, b, c, c=c, low=c - 1, high=c + 1) for a, b, c in pairs]
    assert read_pairs(file(above + "\n".join([header, *rows]))) == pairs


@pytest.mark.parametrize("above", ["", "Our sentences,,\nsentence1,sentence2,score\n"])
def test_sentences_may_have_commas_between_them(file, above):
    rows = (
        '"it said so, too",the firm; it; said so,4.5\nnew york stock market,he was president,0.5\n#1 is up,a rise,3\n'
    )
    assert read_pairs(file(above + rows), sentences=True) == [
        ("it said so, too", "the firm; it; said so", 4.5),
        ("new york stock market", "he was president", 0.5),
        ("#1 is up", "a rise", 3),
    ]
    with pytest.raises(Error, match="a pair is two sentences"):
        read_pairs(file(above + rows + "well, no,yes,2\n"), sentences=True)


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_questions, ": family\nman woman king\n", "line 2: a question is four words"),
        (read_questions, ": family\n", "holds no questions"),
        (read_questions, b"a b c d\ncaf\xe9 b c d\n", "line 2: this file must be UTF-8"),
        (read_pairs, "a b 1\nc d nan\n", "line 2: a pair is"),
        (read_pairs, "old\tnew\tA\t1.58\n" * 5 + "hot\tcold\tA\t\t4\n", "line 6: .*the score is column 4"),
        (read_pairs, "w1;w2;n;mean\ncat;dog;n/a;n/a\n" + "car;bus;2;8\n" * 3, "line 2: .*the score is column 4"),
        (read_pairs, "tiger,cat,n/a\nbook,paper,7\n", "line 1: a pair is"),
        (read_pairs, "tiger\tcat\t\nbook\tpaper\t7\ncar\tbus\t6\n", "line 1: a pair is"),
        (read_pairs, "word1,word2,score\ncat,dog,high\ncar,bus,8\nsun,sky,2\n", "line 2: a pair is"),
        (read_pairs, "cat,dog,#DIV/0!\ncar,bus,8\n", "line 1: a pair is"),
        (read_pairs, "new york city 5\n", "line 1: a pair is"),
        (read_pairs, "cat dog 7\nnew york a 5\n", "line 2: a pair is"),
        (read_pairs, "cat,dog,7,5\ncar,bus,8,1\n", "line 1: a pair is"),
        (read_pairs, "cat dog 7\napollo moon 11 5\n", "line 2: a pair is"),
        (read_pairs, "cat 0.1 0.2 0.3\ndog 0.3 0.2 0.1\n", "line 1: a pair is"),
        (read_pairs, "a b 1\n".encode("utf-16"), "line 1: this file must be UTF-8"),
        (read_pairs, "", "holds no pairs"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(file, read, content, message):
    with pytest.raises(Error, match=message):
        read(file(content))
