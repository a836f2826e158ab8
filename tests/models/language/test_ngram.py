import gzip
import json
from collections import Counter, defaultdict

import numpy as np
import pytest

from tests.corpora import as_text
from w2v import Error
from w2v.models.language.flags import NgramSettings, PerplexitySettings
from w2v.models.language.ngram import estimate as estimating
from w2v.models.language.ngram.run import run_ngram
from w2v.models.language.ngram.table import log10_probabilities
from w2v.models.language.perplexity import Scorer, read_language_model
from w2v.models.language.printing import print_perplexity

RANDOM = np.random.default_rng(0)
LINES = [[f"w{min(rank, 400)}" for rank in RANDOM.zipf(1.3, RANDOM.integers(1, 12))] for _ in range(900)]
ARPA = (
    "A comment.\n\n\\data\\\nngram 1=4\nngram 2=2\nngram 3=1\n\n\\1-grams:\n-99 <s> -0.5\n-1.0 </s>\n-3e-1 \\a "
    "-.25\n-2\t<unk>\n"
    "\n\\2-grams:\n-0.2 <s> \\a 0.125\n-0.7 <unk> \\a\n\n\\3-grams:\n-0.1 <s> \\a \\a\n\n\\end\\\n"
)


@pytest.fixture
def estimate(tmp_path):
    def run(lines=LINES, **flags):
        (tmp_path / "c").write_text(as_text(lines))
        run_ngram(NgramSettings.parse({"output": tmp_path / "m.arpa", **flags}), [str(tmp_path / "c")])
        return tmp_path / "m.arpa"

    return run


def scores(path, lines):
    scorer = Scorer(read_language_model(str(path), 2))
    return next(scorer.score_lines([as_text(lines).encode()], 1)).log10


def plain_kneser_ney(order):
    """p(word, context), from the paper's formulas."""
    padded = [["<s>", *line, "</s>"] for line in LINES]
    raw = Counter(
        tuple(line[at : at + n]) for line in padded for n in range(1, order + 1) for at in range(len(line) - n + 1)
    )
    extensions, following, discounts = Counter(gram[1:] for gram in raw), defaultdict(dict), {}
    del raw["<s>",]
    for gram, count in raw.items():
        following[gram[:-1]][gram[-1]] = count if len(gram) == order or gram[0] == "<s>" else extensions[gram]
    for length in range(order):
        n = Counter(
            count for context, counts in following.items() if len(context) == length for count in counts.values()
        )
        found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] if n[k] else 0 for k in (1, 2, 3)]
        discounts[length] = [0, *(found if min(found) > 0 else (0.5, 1, 1.5))]

    def p(word, context):
        lower = p(word, context[1:]) if context else 1 / (len(following[()]) + 1)
        counts, discount = following.get(context), discounts[len(context)]
        if not counts:
            return lower
        own, freed = counts.get(word, 0), sum(discount[min(count, 3)] for count in counts.values())
        return (own - discount[min(own, 3)] + freed * lower) / sum(counts.values())

    return p


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_scores_are_those_of_the_formulas(estimate, order):
    p, lines = plain_kneser_ney(order), [*LINES[:5], [*LINES[5], "new", *LINES[6]], []]
    padded = [("<s>", *line, "</s>") for line in lines]
    expected = [
        sum(np.log10(p(line[at], line[max(at - order + 1, 0) : at])) for at in range(1, len(line))) for line in padded
    ]
    np.testing.assert_allclose(scores(estimate(order=order), lines), expected, atol=1e-4)


@pytest.mark.parametrize(
    "flags", [{}, {"prune": [0, 1, 2]}, {"prune": [1], "min_count": 3}, {"lines": [["a", "<unk>"]]}], ids=range(4)
)
def test_each_context_s_probabilities_sum_to_one(estimate, flags):
    model = read_language_model(str(estimate(order=4, **flags)), 1)
    rows = {word: row for row, word in enumerate(model.words)}
    for context in ([], ["w1"], ["w1", "w1", "w2"], ["<unk>"], *(line[:4] for line in LINES[:20])):
        start = [rows["<s>"], *(rows.get(word, rows["<unk>"]) for word in context)]
        tokens = np.array([[*start, row] for word, row in rows.items() if word != "<s>"], np.int32)
        found = log10_probabilities(model, tokens.ravel(), tokens.ravel() == rows["<s>"])[0].reshape(tokens.shape)
        assert (10 ** found[:, -1]).sum() == pytest.approx(1, abs=1e-5)


def test_the_file_is_the_same_however_the_work_is_split_and_sentences_are_marked(estimate, monkeypatch):
    whole = estimate(order=4, prune=[0, 0, 1], threads=1).read_bytes()
    monkeypatch.setattr(estimating, "_MIN_RECORDS", 300)
    monkeypatch.setattr(estimating, "_PIECE_RECORDS", 1)
    assert estimate(order=4, prune=[0, 0, 1], threads=2).read_bytes() == whole
    marked = [["<s>", *line, "</s>"] for line in LINES]
    assert estimate(marked, order=4, prune=[0, 0, 1], memory=1e-5).read_bytes() == whole


def test_a_partition_may_be_empty(estimate, monkeypatch):
    """<unk> never occurs, and here the other words fill their partitions exactly."""
    lines = [["a", "b", "c"], ["b", "a", "d"]] * 4
    whole = estimate(lines, order=3).read_bytes()
    monkeypatch.setattr(estimating, "_MIN_RECORDS", 8)
    monkeypatch.setattr(estimating, "_PIECE_RECORDS", 1)
    assert estimate(lines, order=3).read_bytes() == whole


def test_a_tiny_corpus_gets_fixed_discounts_and_a_warning(estimate, caplog):
    assert np.isfinite(scores(estimate([["a", "b"]]), [["b", "a"]])).all()
    assert "discounts of order 1, 2, 3" in caplog.text


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig"))]
)
def test_another_tool_s_file_backs_off_by_the_rules(tmp_path, saved):
    (tmp_path / "m").write_bytes(saved(ARPA))
    expected = [-0.2 - 0.1 - 0.25 - 1, -0.2 + 0.125 - 0.25 - 2 - 0.7 - 0.25 - 1, -0.5 - 1]
    assert scores(tmp_path / "m", [["\\a", "\\a"], ["\\a", "x", "\\a"], []]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.7 <unk>", "-0.7x <unk>", "line 16: expected a log probability, 2 words"),
        ("-0.7 <unk>", "0.7 <unk>", "line 16: the log probability is above 0.* set such numbers to 0"),
        ("</s>", "end", "no 1-gram for </s>"),
        ("<s>", "start", "no 1-gram for <s>"),
        ("-0.7 <unk>", "-0.7 b", "line 16: a word is not among"),
        ("-0.7 <unk>", "-0.7 <s>", "line 16: this n-gram is listed twice"),
        ("ngram 2=2", "ngram 2=1", "line 16: the header promises only 1"),
        ("ngram 2=2", "ngram 2=3", "line 18: the header promises 3"),
        ("ngram 2=2", "ngram 2=", "line 5: expected ngram 2=COUNT"),
        ("\\3-grams", "\\4-grams", "line 18: expected"),
        ("\\end\\\n", "", "line 20: the file is cut off"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(tmp_path, old, new, message):
    (tmp_path / "m").write_text(ARPA.replace(old, new))
    with pytest.raises(Error, match=message):
        read_language_model(str(tmp_path / "m"), 2)


@pytest.mark.parametrize(
    ("head", "named"),
    [
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "KenLM"),
        (b"Trie Language Model\3", "Sphinx"),
        (b"\x11\0\0\0Darpa Trigram LM\0", "Sphinx"),
        (b"SRILM_BINARY_NGRAM_002\n", "SRILM"),
        (b"blmt 3 4 2 1\n", "IRSTLM"),
        (b"iARPA\n" + ARPA.encode(), "iARPA"),
        (b"qARPA 3 256 256 256\n" + ARPA.encode(), "qARPA"),
        (ARPA.replace("2=", "2~").encode(), "HTK"),
        (b"\xd6\xfd\xb2\x7e\6\0\0\0vector", "OpenFst"),
        (ARPA.encode("utf-16"), "UTF-16"),
        (ARPA.replace("\n", "\r").encode(), "CR alone"),
        (b"", "is empty"),
        (ARPA.replace("\\a", "é").encode("latin-1"), "not UTF-8"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_another_format_is_named(tmp_path, head, named):
    (tmp_path / "m").write_bytes(head)
    with pytest.raises(Error, match=named):
        read_language_model(str(tmp_path / "m"), 1)


def test_of_a_word_that_is_listed_twice_the_first_line_counts(tmp_path):
    (tmp_path / "m").write_text(ARPA.replace("1=4", "1=5").replace("-1.0 </s>", "0 </s> -0.5\n-1.0 </s>"))
    assert scores(tmp_path / "m", [[], ["x"]]) == pytest.approx([-0.5, -0.5 - 2])


@pytest.mark.parametrize("space", ["\xa0", "\u3000", "\x1f"])
def test_a_text_is_split_as_the_tool_that_made_the_model_splits_it(tmp_path, estimate, space):
    (tmp_path / "m").write_text(ARPA.replace("\\a", f"10{space}000"), "utf-8")
    lines = [[f"\ufeff10{space}000"], ["<s>", f"10{space}000\t</s>"], [f"1{space}2"]]
    assert scores(tmp_path / "m", lines) == pytest.approx([-1.325, -1.325, -0.5 - 2 - 1])
    joined, apart = scores(estimate(), [[f"w1{space}w2"], ["w1", "w2"]])
    assert joined == apart


def test_a_model_without_unk_is_judged_by_the_words_that_it_has(tmp_path, caplog):
    (tmp_path / "m").write_text(ARPA.replace("<unk>", "b"))
    (tmp_path / "t").write_text("b new\n \n")
    flags = PerplexitySettings.parse({"json": 1, "output": tmp_path / "out"})
    print_perplexity(flags, str(tmp_path / "m"), str(tmp_path / "t"))
    expected = {"perplexity": 10 ** ((0.5 + 2 + 1) / 2), "words": 3, "unknown": 1}
    assert json.loads((tmp_path / "out").read_text()) == pytest.approx(expected)
    assert "leaves out the 1 unknown" in caplog.text


def test_a_text_without_a_known_word_has_no_perplexity(tmp_path):
    (tmp_path / "m").write_text(ARPA)
    (tmp_path / "t").write_text("\\A NEW\n\nNEW\n")
    with pytest.raises(Error, match=r"knows no word of .* letter case"):
        print_perplexity(PerplexitySettings.parse({"output": tmp_path / "o"}), str(tmp_path / "m"), str(tmp_path / "t"))
    assert not (tmp_path / "o").exists()


def test_models_with_different_words_are_not_mixed_until_they_share_a_vocabulary(estimate, tmp_path):
    fewer = read_language_model(str(estimate(min_count=3, save_vocab=tmp_path / "words")), 1)
    with pytest.raises(Error, match=r"would not add up to 1.*-read-vocab"):
        Scorer(fewer, read_language_model(str(estimate(LINES[:300])), 1))
    other = read_language_model(str(estimate(LINES[:300], read_vocab=tmp_path / "words")), 1)
    assert Scorer(fewer, other).score_texts(["w1 w2"]).perplexities > 1


def test_the_suffix_of_the_output_decides_its_format(estimate, tmp_path):
    estimate(output=tmp_path / "m.w2v")
    assert read_language_model(str(tmp_path / "m.w2v"), 1).format == "w2v"
    assert scores(tmp_path / "m.w2v", LINES[:3]) == pytest.approx(scores(estimate(), LINES[:3]), abs=1e-4)
    with pytest.raises(Error, match="cannot be written"):
        estimate(save_model=tmp_path / "n.arpa")


def test_an_empty_corpus_is_called_empty(estimate):
    with pytest.raises(Error, match="is empty"):
        estimate([[]])


def test_no_cut_of_a_file_passes(tmp_path):
    for length in range(len(ARPA) - 1):
        (tmp_path / "m").write_text(ARPA[:length])
        with pytest.raises(Error):
            read_language_model(str(tmp_path / "m"), 1)


def test_the_commands_estimate_score_and_mix(cli, tmp_path):
    (tmp_path / "c.txt").write_text(as_text(LINES))
    cli("lm", "c.txt", "-prune", 0, 0, 1, "-save-model", "m.w2v")
    cli("lm", "c.txt", "-order", 1, "-output", "one.arpa.gz")
    text = "w1 w2 new\n\nw1"
    lines = [line.split("\t") for line in cli("perplexity", "c.arpa", "-", "-lines", 1, stdin=text).stdout.splitlines()]
    whole = json.loads(cli("perplexity", "m.w2v", "-", "-json", 1, stdin=text).stdout)
    assert whole == pytest.approx(
        {"perplexity": 10 ** (-sum(float(each) for each, _ in lines[::2]) / 6), "words": 6, "unknown": 1}, 1e-5
    )
    mixed = cli("perplexity", "c.arpa", "-", "-lines", 1, "-mix", "one.arpa.gz", "-weight", 0.25, stdin="\n").stdout
    ends = [10 ** scores(tmp_path / name, [[]])[0] for name in ("c.arpa", "one.arpa.gz")]
    assert float(mixed.split()[1]) == pytest.approx(1 / (0.75 * ends[0] + 0.25 * ends[1]))
