"""The models that multiply with BLAS set its threads for the length of their work, in Python as in the command."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import w2v
from tests.corpora import planted_groups
from w2v.models.language import perplexity
from w2v.models.language.neural import learner
from w2v.models.lsa import svd

SENTENCES, _ = planted_groups(lines=100)


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def score():
    w2v.train(SENTENCES, model="nnlm", size=4, hidden=4, iter=1).perplexities(["a b"])


@pytest.mark.skipif(not blas_threads(), reason="this BLAS has no threads to set")
@pytest.mark.parametrize(
    ("module", "function", "work"),
    [
        (svd, "GramProduct", lambda: w2v.train(SENTENCES, model="lsa", size=4, threads=1)),
        (learner, "gradients", score),
        (perplexity, "log_probabilities", score),
    ],
)
def test_blas_has_one_thread_during_the_work_and_the_callers_number_after_it(module, function, work, monkeypatch):
    real, seen = getattr(module, function), set()
    monkeypatch.setattr(module, function, lambda *arguments: seen.update(blas_threads()) or real(*arguments))
    with threadpool_limits(2, "blas"):
        work()
        assert (seen, blas_threads()) == ({1}, {2})
