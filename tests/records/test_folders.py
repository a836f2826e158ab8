"""A folder goes to a folder, on processes or on ranks, and a rerun does what is left."""

import bz2
import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.records.samples import PLAIN, parsed, records
from w2v.system.drafts import locked

KEEP = "-keep", "kind = 'plain'"


@pytest.fixture
def crawl(tmp_path):
    (folder := tmp_path / "crawl" / "year=2024").mkdir(parents=True)
    (folder / "a.jsonl.gz").write_bytes(gzip.compress(records(4)))
    (folder.parent / "b.jsonl.bz2").write_bytes(bz2.compress(records(4, first=4)))
    (folder.parent / "c.csv").write_text(f"id,text\n8,{PLAIN}\n")
    (folder.parent / "empty.jsonl.gz").write_bytes(gzip.compress(b""))
    (folder.parent / "_SUCCESS").touch()
    return folder.parent


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.rglob("[!.]*") if path.is_file()}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_each_file_keeps_its_name_format_and_compression_on_any_number_of_cores(annotate, crawl, tmp_path):
    assert "Read 9 records and kept 5" in annotate("crawl", *KEEP, "-output", "out", "-rejected", "rest").stderr
    for folder, ids in (("out", [0, 2, 4, 6]), ("rest", [1, 3, 5, 7])):
        lines = gzip.decompress((tmp_path / folder / "year=2024" / "a.jsonl.gz").read_bytes())
        lines += bz2.decompress((tmp_path / folder / "b.jsonl.bz2").read_bytes())
        assert [each["id"] for each in parsed(lines)] == ids
        assert set(stamps(tmp_path / folder)) == {"a.jsonl.gz", "b.jsonl.bz2", "c.csv", "empty.jsonl.gz"}
    assert (tmp_path / "rest" / "c.csv").read_text() == "id,text,kind,kind_score\n"
    annotate("crawl", *KEEP, "-output", "alone", "-threads", 1)
    assert contents(tmp_path / "alone") == contents(tmp_path / "out")
    assert len(parsed(annotate("crawl/year=2024", "-keep", "year = 2024 and id > 0").stdout)) == 3


def test_a_bad_file_stops_no_other_and_a_rerun_does_only_what_is_new(annotate, crawl, tmp_path):
    (crawl / "bad.jsonl").write_bytes(records(2) + b"{\n")
    assert "bad.jsonl, row 3" in annotate("crawl", "-output", "out", status=1).stderr
    before = stamps(tmp_path / "out")
    assert set(before) == {"a.jsonl.gz", "b.jsonl.bz2", "c.csv", "empty.jsonl.gz"}
    (crawl / "bad.jsonl").write_bytes(records(2))
    (crawl / "c.csv").write_text(f"id,text\n9,{PLAIN}\n")
    assert "Read 3 records" in annotate("crawl", "-output", "out", "-threads", 1).stderr
    assert {name for name, _ in stamps(tmp_path / "out").items() - before.items()} == {"bad.jsonl", "c.csv"}


def test_a_rerun_is_refused_if_a_model_a_flag_or_the_input_is_another(cli, trained, crawl, tmp_path):
    def run(*flags, status=1):
        return cli("annotate", "crawl", "-model", "kind=m", "-output", "out", *flags, status=status).stderr

    (tmp_path / "m").write_bytes(trained("labels.bin").read_bytes())
    (crawl / "empty.jsonl.gz").unlink()
    assert "has no column 'typo'" in run("-column", "typo")
    run(status=0)
    before = stamps(tmp_path / "out")
    assert "another -keep" in run(*KEEP)
    assert "another -score" in run("-score", "kind=plain")
    with locked(str(tmp_path / "out" / ".w2v-annotate.json")):
        assert "another run is writing" in run()
    (tmp_path / "m").write_bytes(trained("lm.arpa").read_bytes())
    assert "another -model" in run()
    (tmp_path / "m").write_bytes(trained("labels.bin").read_bytes())
    assert "Skipping 3 of the 3 files" in run(status=0)
    (crawl / "c.csv").write_text("id,text\n")
    os.utime(crawl / "c.csv", (0, 0))
    assert "was not made from" in run()
    (tmp_path / "out" / ".w2v-annotate.json").unlink()
    assert "was not made from" in run()
    assert stamps(tmp_path / "out") == before


def test_another_folder_with_the_same_names_neither_replaces_results_nor_passes_for_finished(annotate, tmp_path):
    def write(folder, first):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "part.jsonl").write_bytes(records(2, first))

    write("older", 2)
    write("done", 0)
    annotate("done", "-output", "out")
    write("newer", 4)
    for other in ("older", "newer"):
        assert "was not made from" in annotate(other, "-output", "out", status=1).stderr
    (tmp_path / "done").rename(tmp_path / "moved")
    assert "Skipping 1 of the 1" in annotate("moved", "-output", "out").stderr
    assert [each["id"] for each in parsed((tmp_path / "out" / "part.jsonl").read_text())] == [0, 1]


def test_a_column_in_a_folder_s_name_is_taken(cli, trained, crawl):
    done = cli("annotate", "crawl/year=2024", "-model", f"year={trained('labels.bin')}", status=1)
    assert "already has a field 'year'" in done.stderr


@pytest.mark.parametrize(
    "flags", ["-output crawl", "-output crawl/out", "-output .", "-output a -rejected a", "-output a -rejected -"]
)
def test_folders_that_would_mix_are_refused(annotate, crawl, tmp_path, flags):
    annotate("crawl", *KEEP, *flags.split(), status=2)
    assert os.listdir(tmp_path) == ["crawl"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_run_leaves_only_whole_files_and_resumes(annotate, trained, tmp_path, number):
    (tmp_path / "crawl").mkdir()
    for file in range(30):
        (tmp_path / "crawl" / f"{file}.jsonl").write_bytes(records(5000))
    command = [sys.executable, "-m", "w2v", "annotate", "crawl", "-model", f"kind={trained('labels.bin')}"]
    command += ["-output", "out", "-threads", "2"]
    as_in_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, **as_in_a_terminal) as process:
        while process.poll() is None and len(stamps(tmp_path / "out")) < 3:
            time.sleep(0.002)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)  # Ctrl-C reaches the workers too.
        assert b"Traceback" not in process.stderr.read()  # This ends only when the workers have ended too.
    assert process.returncode in (-number, 128 + number)
    before = stamps(tmp_path / "out")
    assert len(before) < 30
    assert f"Read {5000 * (30 - len(before)):,} records" in annotate("crawl", "-output", "out").stderr
    assert stamps(tmp_path / "out").items() > before.items()
    assert [len(parsed(each)) for each in set(contents(tmp_path / "out").values())] == [5000]


def test_ranks_share_a_folder(annotate, trained, crawl, tmp_path):
    def run():
        flags = ["crawl", "-model", f"kind={trained('labels.bin')}", *KEEP, "-output", "out", "-mpi", "1"]
        command = [Path(sys.executable).with_name("mpiexec"), "-n", "3", sys.executable, "-m", "w2v", "annotate"]
        return subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True, timeout=900)

    annotate("crawl", *KEEP, "-output", "alone")
    assert (done := run()).returncode == 0, done.stderr
    assert done.stderr.count("Read 9 records and kept 5") == 1
    assert contents(tmp_path / "out") == contents(tmp_path / "alone")
    (crawl / "large.jsonl").write_bytes(records(9))
    (crawl / "bad.jsonl").write_bytes(records(1) + b"{")
    assert (done := run()).returncode == 1
    assert done.stderr.count("bad.jsonl, row 2") == 1
    assert (tmp_path / "out" / "large.jsonl").exists()
