"""A small labelled file, and models that were trained on it."""

import pytest

import w2v.fasttext as fasttext
from tests.corpora import planted_groups


@pytest.fixture(scope="session")
def text(tmp_path_factory):
    sentences, group_of = planted_groups(groups=4, members=20, lines=400, length=6, seed=0)
    path = tmp_path_factory.mktemp("fasttext") / "train.txt"
    path.write_text("".join(f"__label__{group_of[words[0]]} {' '.join(words)}\n" for words in sentences))
    return path


@pytest.fixture
def classifier(text):
    flags = {"dim": 13, "wordNgrams": 2, "minn": 2, "maxn": 3, "bucket": 20_000, "lr": 0.5, "epoch": 5}
    return fasttext.train_supervised(text, thread=1, verbose=0, **flags)


@pytest.fixture
def vectors(text):
    return fasttext.train_unsupervised(text, "cbow", dim=5, bucket=20_000, t=0, epoch=5, thread=1, verbose=0)


@pytest.fixture
def lines(text):
    """Known lines, and some with n-grams that training never saw."""
    known = [line.split(" ", 1)[1] for line in text.read_text().splitlines()[:5]]
    return [*known, f"{known[0]} never seen", "", "中文"]
