"""Flags are checked before anything is read: no corpus here exists."""

import re
from pathlib import Path

import pytest

import w2v
from w2v.cli.command import Command, asks_for_mpi
from w2v.commands.main import _run, cli
from w2v.settings.flags import Group, Settings, integer, spelling, text


def parsed(line):
    name, *words = line.split()
    return cli.get_command(None, name).make_context(name, words).params


def test_flags_and_files_come_in_any_order_and_spelling():
    found = parsed("train a --size=30 -window 2 b --min-count 1e3 -ns-exponent -0.5 -size 30 -output - - -- -c -size")
    assert found["arguments"] == ["a", "b", "-", "-c", "-size"]
    settings = found["settings"]
    assert (settings.size, settings.window, settings.min_count, settings.ns_exponent) == (30, 2, 1000, -0.5)


class Lists(Settings):
    file: tuple[str, ...] = text(Group.INPUT, None, "Files.", repeats=True)
    prune: tuple[int, ...] = integer(Group.INPUT, None, "Counts.", 0, repeats=True)


def test_a_list_comes_from_a_repeated_flag_or_from_a_run_of_numbers():
    words = ["-file", "a", "1", "-prune", "0", "1", "1", "b", "--file=a", "-prune", "2", "--", "3"]
    found = Command(parsed, Lists, "", "").make_context("lists", words).params
    assert found == {"settings": Lists(file=("a", "a"), prune=(0, 1, 1, 2)), "arguments": ["1", "b", "3"]}


def test_from_python_a_list_may_be_one_item_and_each_item_is_checked():
    assert Lists.parse({"file": Path("ab")}) == Lists(file=("ab",), prune=())
    assert Lists.parse({"file": "ab", "prune": [0, "1"]}) == Lists(file=("ab",), prune=(0, 1))
    with pytest.raises(w2v.Error, match="-prune takes a whole number from 0 up, not '-1'"):
        Lists.parse({"prune": (0, -1)})


def test_the_defaults_are_the_c_tools():
    settings = parsed("train")["settings"]
    expected = {"size": 100, "window": 5, "sample": 1e-3, "hs": 0, "negative": 5, "iter": 5, "min_count": 5, "cbow": 1}
    assert {name: getattr(settings, name) for name in expected} == expected
    assert (settings.rate, parsed("train -cbow 0")["settings"].rate) == (0.05, 0.025)


def test_flags_of_the_c_tool_may_be_idle():
    assert parsed("train -classes 5 -binary 1 -threads 40")["settings"].classes == 5


SPELLINGS = {"threads": "thread", "size": "dim", "iter": "epoch", "min-count": "minCount", "debug": "verbose"}


@pytest.mark.parametrize("name", cli.list_commands(None))
def test_every_command_takes_both_spellings_of_its_flags(name):
    settings = cli.get_command(None, name).settings
    for ours, theirs in SPELLINGS.items():
        if (field := ours.replace("-", "_")) in settings.flags():
            assert settings.find(f"-{ours}")[0] == settings.find(f"-{theirs}")[0] == field
        assert theirs not in settings.flags()
    spellings = [spelling(each) for field, flag in settings.flags().items() for each in {field, flag.fasttext} if each]
    assert len(set(spellings)) == len(spellings)


def test_both_spellings_give_the_same_settings():
    ours = parsed("supervised -train t -size 4 -iter 2 -alpha 1 -word-ngrams 2 -threads 1 -debug 0")
    assert ours == parsed("supervised -input t -dim 4 -epoch 2 -lr 1 -wordNgrams 2 -thread 1 -verbose 0")
    assert parsed("glove -lr 0.1")["settings"].eta == 0.1


def test_a_remedy_has_the_typed_spelling_and_only_flags_that_the_command_has():
    advice = (["size", "max_vocab"], ["min_count"])
    assert parsed("train -dim 3")["settings"].remedy(*advice) == "lower -dim or -max-vocab, or raise -min-count"
    assert parsed("vocab")["settings"].remedy(*advice) == "lower -max-vocab, or raise -min-count"
    assert parsed("cbow")["settings"].for_training(True).remedy(*advice) == "lower -dim, or raise -minCount"


def test_an_on_off_flag_works_with_a_value_and_without():
    found = parsed("distance -json v.vec cat -all 0")
    assert (found["settings"].json, found["settings"].all, found["arguments"]) == (True, False, ["v.vec", "cat"])
    settings = parsed("quantize -qnorm 1 -qout -retrain 0")["settings"]
    assert (settings.qnorm, settings.qout, settings.retrain) == (True, True, False)
    assert [asks_for_mpi(line.split()) for line in ("train -mpi c", "train -mpi 0 c", "train c --mpi=1")] == [1, 0, 1]


@pytest.mark.parametrize("name", ["quantize", "skipgram", "cbow", "supervised"])
def test_fasttexts_trainers_take_all_of_its_flags(name):
    settings = parsed(f"{name} -input t -output m -wordNgrams 2 -dim 4 -verbose 3 -qnorm -cutoff 9 -loss hs")[
        "settings"
    ]
    assert settings.debug == 3
    assert set(settings.skipped) == {
        "quantize": {"-wordNgrams", "-dim", "-loss"},
        "supervised": {"-qnorm", "-cutoff"},
    }.get(name, {"-wordNgrams", "-qnorm", "-cutoff"})


def test_fasttexts_flags_translate_to_the_trainers():
    settings = parsed("skipgram -input a -output m -dim 7 -saveOutput -loss hs")["settings"]
    train = settings.for_training(cbow=False)
    assert settings.save_output
    assert (train.size, train.hs, train.negative, train.rate, train.sample) == (7, True, 0, 0.05, 1e-4)
    assert (train.minn, train.maxn, train.bucket, train.seed) == (3, 6, 2_000_000, 0)
    assert parsed("cbow -output m")["settings"].for_training(cbow=True).ns_exponent == 0.5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train c -sise 3", "unknown flag -sise; did you mean -size?"),
        ("train c -mincount 3", "did you mean -min-count?"),
        ("cbow -mincount 3", "did you mean -minCount?"),
        ("train c -dim 0", "-dim takes a whole number"),
        ("supervised -size 0", "-size takes a whole number"),
        ("train c -size 3 -dim 4", "-size and -dim are one flag"),
        ("train c -save-vocab v -pretrainedVectors m", "-pretrainedVectors has no effect"),
        ("vocab c -lr 1", "unknown flag -lr"),
        ("train c -cbow 2", "-cbow takes 0 or 1"),
        ("train c -binary false", "-binary takes 0 or 1"),
        ("trian c", "did you mean train?"),
        ("-train c", "a command comes before the flags"),
        ("train", "no corpus is given"),
        ("train c -size 0", "-size takes a whole number from 1 to 10,000 or auto, not '0'"),
        ("train c -size 10001", "-size takes"),
        ("train c -window 1001", "-window takes"),
        ("train c -negative 2.5", "-negative takes"),
        ("train c -alpha nan", "-alpha takes a number above 0"),
        ("train c -sample -1", "-sample takes"),
        ("train c -cbow yes", "-cbow takes 0 or 1"),
        ("train c -output -size 3", "-output needs a value (a name), but -size follows it"),
        ("train c -size", "-size needs a value"),
        ("train c -size 3 --size=4", "-size is given twice"),
        ("train c -encoding base64", "-encoding takes a name"),
        ("train c -hs 0 -negative 0", "nothing to learn"),
        ("train c -hs 1 -negative 0 -share-negatives 0", "-share-negatives has no effect without negative sampling"),
        ("train c -hs 1 -negative 0 -ns-exponent 0.75", "-ns-exponent has no effect"),
        ("train c -hs 1 -negative 0 -vectors sum", "has none"),
        ("train c -minn 3", "-minn has no effect unless -maxn"),
        ("train c -save-vocab v -init m", "-init has no effect when -save-vocab"),
        ("train c -freeze 1", "-freeze has no effect without -init"),
        ("train c -checkpoint-seconds 1", "without -checkpoint"),
        ("train c -binary 1 -format text", "contradicts"),
        ("train c -minn 5 -maxn 4", "-minn 5 is above -maxn 4"),
        ("train c -maxn 4 -bucket 0", "-bucket 0 leaves no room"),
        ("train c -hs 1 -format fasttext", "holds one objective"),
        ("skipgram -input c", "-output is missing"),
        ("cbow -input c -output m -loss ova", "-loss takes ns or hs or softmax"),
        ("cbow -input c -output m -minn 7", "-minn 7 is above -maxn 6"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(capfd, line, message):
    assert _run(line.split()) == 2
    output, error = capfd.readouterr()
    assert (output, error.count("\n")) == ("", 1)
    assert message in error


@pytest.mark.parametrize("flag", ["-h", "-help", "--help"])
def test_help_shows_defaults_and_an_example(capfd, flag):
    assert _run(["train", "-sise", flag]) == 0
    text = " ".join(capfd.readouterr().out.split())
    assert "[default: 0.001]" in text
    assert "Example: w2v train -cbow 1" in text


def test_the_overview_has_the_first_line_of_every_commands_help(capfd):
    assert _run([]) == 0
    text = " ".join(capfd.readouterr().out.split())
    for name in cli.list_commands(None):
        assert f" {name} {cli.get_command(None, name).help.splitlines()[0]}" in text


def test_version(capfd):
    assert _run(["--version"]) == 0
    assert capfd.readouterr().out == f"w2v {w2v.__version__}\n"


def test_the_overview_lists_commands_by_task_with_training_first(capfd):
    assert _run(["-h"]) == 0
    text = capfd.readouterr().out
    assert re.findall(r"^(\S.*):\n  (train|tokenize) ", text, re.MULTILINE) == [
        ("Train vectors", "train"),
        ("Prepare text", "tokenize"),
    ]
    assert cli.list_commands(None)[:6] == ["train", "skipgram", "cbow", "glove", "lsa", "tokenize"]


@pytest.mark.parametrize(("name", "flag"), [("train", "-cbow"), ("skipgram", "-loss"), ("lsa", "-matrix")])
def test_help_lists_the_models_flags_first_and_every_flag_once(capfd, name, flag):
    assert _run([name, "-h"]) == 0
    text = capfd.readouterr().out
    heading, flags = re.search(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE).groups()
    assert heading == "Model"
    assert f"\n  {flag} " in flags
    declared = map((settings := cli.get_command(None, name).settings).listed, settings.flags())
    assert sorted(re.findall(r"^  (-\S+)", text, re.MULTILINE)) == sorted(declared)
