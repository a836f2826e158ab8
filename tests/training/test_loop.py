import json

import pytest

from tests.corpora import planted_groups
from w2v import report
from w2v.corpus.corpus import read_corpus
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.learner import new_word2vec
from w2v.training.job import VectorJob
from w2v.training.loop import Loop, Monitor


class StopsAtTwo(Monitor):
    def measure(self, record):
        return {"epoch": record["epoch"], "double": 2 * record["epoch"]}

    def adapt(self, record):
        return record["double"] < 4

    def summary(self, record, epochs, words_per_second):
        return f"{record['double']} of {epochs}" if record["epoch"] == 2 else None


@pytest.fixture
def run(tmp_path):
    def run(monitor=None, on_epoch=None):
        settings = Word2VecSettings.parse({"size": 16, "iter": 4, "log": tmp_path / "log"})
        with VectorJob(settings, [], None, planted_groups(lines=100)[0]) as job:
            job.on_epoch, loop = on_epoch, Loop(settings, job)
            corpus = read_corpus(job.blocks, settings)
            with report.showing(1):
                loop.run(new_word2vec(settings, corpus), corpus, lambda: "the model", monitor=monitor)
        return [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]

    return run


def test_a_monitor_shapes_the_log_and_the_summaries_and_can_end_the_run(run, capsys):
    assert run(StopsAtTwo()) == [{"epoch": 1, "double": 2}, {"epoch": 2, "double": 4}]
    messages = capsys.readouterr().err
    assert "4 of 4\n" in messages
    assert "Epoch" not in messages


def test_on_epoch_gets_each_line_of_the_log_and_can_end_the_run(run):
    calls = []
    log = run(on_epoch=lambda *given: calls.append(given) or len(calls) < 3)
    assert len(log) == 3
    assert calls == [(record, "the model") for record in log]
