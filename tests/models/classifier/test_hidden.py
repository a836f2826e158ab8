"""A line's hidden vector beside its plain twin, however small the cache of words is."""

import numpy as np
import pytest

from w2v.corpus.ngrams import ngram_hash, ngrams
from w2v.formats.fasttext.model import new_model
from w2v.models.classifier import hidden
from w2v.models.classifier.predictor import Predictor

WORDS, LABELS, BUCKETS, SIZE = ["</s>", "cat", "北京", "x" * 24], ["__label__a", "__label__b"], 97, 19
TOKENS = [*WORDS[1:], *LABELS, "__label__c", "cats", "北京大学" * 3, "x" * 24 + "y", "x" * 25, "x" * 8, "x" * 16, "é"]


def plain_hidden(tokens, inputs, stored, is_pruned):
    words = [token for token in tokens if not token.startswith("__label__")]
    rows = [inputs[WORDS.index(word)] for word in [*words, "</s>"] if word in WORDS]
    for bucket in (ngram_hash(each) % BUCKETS for word in words for each in ngrams(word, 2, 4)):
        if bucket in stored:
            rows.append(inputs[len(WORDS) + stored.index(bucket)])
        elif not is_pruned:
            rows.append(np.zeros(SIZE))
    return np.mean(rows, axis=0)


@pytest.mark.parametrize("is_pruned", [False, True])
def test_the_mean_is_the_plain_one_whatever_the_cache_holds(monkeypatch, is_pruned):
    random, stored = np.random.default_rng(0), list(range(0, BUCKETS, 3))
    inputs = random.normal(size=(len(WORDS) + len(stored), SIZE)).astype(np.float32)
    settings = {"model": "supervised", "loss": "softmax", "minn": 2, "maxn": 4, "bucket": BUCKETS, "word_ngrams": 1}
    arrays = {"inputs": inputs, "outputs": inputs[:2], "buckets": np.array(stored, np.int32)}
    spellings = [each.encode() for each in WORDS + LABELS]
    model = new_model(spellings, np.ones(len(spellings), np.int64), 2, settings | {"pruned": is_pruned}, arrays)
    roomy = Predictor(model)
    monkeypatch.setattr(hidden, "_CACHE_BYTES", 0)
    cramped = Predictor(model)
    for length in [*range(12)] * 5:
        tokens = random.choice(TOKENS, length).tolist()
        line = " ".join(tokens).encode() + b"\n"
        assert np.allclose(roomy.hidden(line), plain_hidden(tokens, inputs, stored, is_pruned), atol=1e-5)
        assert np.array_equal(roomy.hidden(line), cramped.hidden(line))
        answers = roomy.predict(line, 1, 0)
        labels = ["abc".index(token[-1]) for token in tokens if token.startswith("__label__")]
        assert answers.answers[: answers.answer_offsets[1]].tolist() == labels
