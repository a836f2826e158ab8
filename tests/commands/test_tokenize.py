def test_stdin_is_read_when_no_file_is_given(cli):
    raw = "我们喜欢北京。你好！".encode("gb18030")
    done = cli("tokenize", "-language", "zh", "-encoding", "gb18030", stdin=raw, env={"LC_ALL": "C"})
    assert done.stdout == "我们 喜欢 北京\n你好\n"
    assert "4 words in 2 lines" in done.stderr


def test_bytes_that_do_not_decode_leave_the_old_output(cli, tmp_path):
    (tmp_path / "raw.txt").write_bytes(b"Fine.\n" * 300_000 + b"caf\xe9\n")
    (tmp_path / "words.txt").write_text("old")
    assert "raw.txt, line 300001" in cli("tokenize", "raw.txt", "-output", "words.txt", status=1).stderr
    assert (tmp_path / "words.txt").read_text() == "old"
