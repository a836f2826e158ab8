import pytest


def test_two_runs_from_stdin_and_in_the_c_spelling_make_longer_phrases(cli, tmp_path):
    flags = ["-min-count", 2, "-threshold", 1]
    first = cli("phrase", *flags, "-", stdin="new york times\r\n\r\n" * 9 + "the end")
    assert first.stdout == " new_york times\n" * 9 + " the end\n"
    (tmp_path / "once.txt").write_text(first.stdout)
    second = cli("phrase", *flags, "-train", "once.txt", "-output", "twice.txt", "-debug", 0)
    assert (tmp_path / "twice.txt").read_text() == " new_york_times\n" * 9 + " the end\n"
    assert second.stdout == second.stderr == ""


@pytest.mark.parametrize("command", ["phrase", "vocab"])
def test_chinese_that_is_not_segmented_is_refused_unless_it_is_meant(cli, command):
    text = "今天天气很好，我们一起去公园散步。\n" * 9
    assert "tokenize -language zh" in cli(command, "-", stdin=text, status=1).stderr
    assert "今天天气很好" in cli(command, "-", "-as-text", stdin=text).stdout
