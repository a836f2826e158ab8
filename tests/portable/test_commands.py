"""Every command once, as a real process in a folder with an awkward name. One size serves all, to compile little."""

import gzip
import json
import shlex

import pytest

import w2v
from tests.corpora import as_text, planted_groups, share_in_own_group
from w2v.commands.main import command_groups

LINES, GROUP_OF = planted_groups(lines=1500)
A, B, C = LINES[0][0], *sorted(set(LINES[0]) - {LINES[0][0]})[:2]
OTHER = next(word for word in GROUP_OF if GROUP_OF[word] != GROUP_OF[A])
LABEL = f"__label__{GROUP_OF[A]}"
FILES = {
    "语料 1.txt": as_text(LINES),
    "labelled": as_text([f"__label__{GROUP_OF[line[0]]}", *line] for line in LINES),
    "questions": f": section\n{A} {B} {C} {A}\n",
    "pairs": f"{A}\t{B}\t9\n{A}\t{OTHER}\t1\n",
    "table.csv": "id;text\r\n1;北京 007\r\n",
}
STORIES = {
    "word2vec": [
        ("train '语料 1.txt' -size 16 -sample 0 -output '向量 1.vec' -save-model m.w2v -log log", "", ""),
        ("train '语料 1.txt' -init m.w2v -save-model m.w2v -output again.bin -binary 1", "", ""),
        (f"distance '向量 1.vec' {A} -top 9", "", B),
        (f"analogy m.w2v {A} {B} {C} -top 1 -json 1", "", '"cosine"'),
        (f"recommend m.w2v {A} -top 9", "", B),
        ("vectors again.bin", A, f"{A} "),
        ("accuracy m.w2v -questions questions", "", "section"),
        ("similarity m.w2v pairs -json 1", "", '"spearman"'),
        ("hits m.w2v '语料 1.txt' -json 1", "", '"popular"'),
        ("compare m.w2v again.bin", "", f"{A}\t"),
        ("vectors m.w2v -sentences 1 -output '文档 1.bin'", f"{OTHER}\n{A} {B}\n", ""),
        (f"distance '文档 1.bin' -model m.w2v {C} -top 1", "", f"{C}\t2\t"),
        ("convert m.w2v m.vec.gz", "", ""),
        ("info m.vec.gz -json 1", "", '"words": 51'),
        (f"plot m.w2v {A} -output map.svg", "", ""),
    ],
    "attention": [
        ("train '语料 1.txt' -size 16 -attention 1 -save-model m.w2v", "", ""),
        (f"attention m.w2v {A} {B} {C}", "", C),
    ],
    "subwords": [
        ("skipgram -input '语料 1.txt' -output s -dim 16 -bucket 999", "", ""),
        ("cbow -input '语料 1.txt' -output m -dim 16 -bucket 999 -t 1", "", ""),
        ("nn m.bin 9", A, B),
        ("analogies m.bin 50", f"{A} {B} {C}", OTHER),
        ("print-word-vectors s.bin", "北京", "北京 "),
        ("print-sentence-vectors m.bin", A, "0."),
        ("print-ngrams m.bin 北京", "", "<北京"),
        ("dump m.bin args", "", "dim 16"),
        ("ngrams 北京", "", "<北京"),
    ],
    "graphs": [("walks - -length 3 -q 2", "北京,007\r\n", "007 北京 007\n")],
    "counts": [
        ("glove '语料 1.txt' -size 16 -output -", "", A),
        ("lsa '语料 1.txt' -size 16 -output -", "", A),
    ],
    "preparing": [
        ("tokenize -language zh", "我爱北京。", "我 爱 北京\n"),
        ("phrase - -min-count 1 -threshold 1", "new york a\nb new york\nc d e f\n", "new_york"),
        ("vocab table.csv -column text -min-count 1", "", "007 1\n"),
    ],
    "classifier": [
        ("supervised -input labelled -output m -dim 16", "", ""),
        ("quantize -output m", "", ""),
        ("test m.ftz labelled", "", "P@1\t1\n"),
        ("test-label m.bin labelled", "", LABEL),
        ("predict m.bin -", f"{A} {B}\n", f"{LABEL}\n"),
        ("predict-prob m.ftz -", f"{A} {B}\n", f"{LABEL} "),
        ("annotate -model 类=m.ftz", json.dumps({"text": f"{A} {B}"}), f'"类": "{GROUP_OF[A]}"'),
        ("annotate table.csv -model 类=m.ftz -output '结果 1/'", "", ""),
    ],
    "topics": [("lda '语料 1.txt' -topics 5 -iter 20 -save-model m.w2v", "", ""), ("topics m.w2v -top 20", "", A)],
    "language": [
        ("lm '语料 1.txt' -order 3 -output m.arpa", "", ""),
        ("nnlm '语料 1.txt' -size 16 -iter 1 -save-model m.w2v", "", ""),
        ("perplexity m.w2v '语料 1.txt' -mix m.arpa -json 1", "", '"perplexity"'),
    ],
}
"""Each step is a command line, its stdin, and something that it prints."""


@pytest.fixture
def tmp_path(tmp_path):
    (folder := tmp_path / "my 文件 [1]").mkdir()
    for name, text in FILES.items():
        (folder / name).write_bytes(text.encode())
    return folder


def test_the_stories_have_every_command():
    told = {line.split()[0] for story in STORIES.values() for line, _, _ in story}
    assert told == {each.name for group in command_groups().values() for each in group}


@pytest.mark.parametrize("name", STORIES)
def test_a_story_runs(cli, tmp_path, name):
    for line, stdin, expected in STORIES[name]:
        printed = cli(*shlex.split(line), stdin=stdin).stdout
        assert expected in printed, line
        assert "\r" not in printed
    assert not list(tmp_path.glob(".*"))


def test_binary_data_goes_through_pipes_unchanged(cli, tmp_path):
    flags = ["-size", 16, "-threads", 1, "-binary", 1]
    piped = cli("train", "-", *flags, "-output", "-", stdin=gzip.compress(as_text(LINES).encode()), text=False).stdout
    cli("train", "语料 1.txt", *flags, "-output", "v.bin")
    assert piped == (tmp_path / "v.bin").read_bytes()
    assert json.loads(cli("info", "-", "-json", 1, stdin=piped).stdout)["words"] == 51


def test_python_trains_saves_over_its_own_file_and_loads(tmp_path):
    w2v.train(LINES, size=16, sample=0, save_model=tmp_path / "m.w2v")
    w2v.load(tmp_path / "m.w2v").save(tmp_path / "m.w2v")
    loaded = w2v.load(tmp_path / "m.w2v")
    assert share_in_own_group(loaded.words, loaded.matrix, GROUP_OF) == 1
