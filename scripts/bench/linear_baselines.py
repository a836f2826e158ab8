"""scikit-learn's linear classifiers on a file in fastText's format. `scripts.bench.classifier` runs this file.

    python linear_baselines.py train words|bigrams|nbsvm TRAIN MODEL
    python linear_baselines.py test MODEL TEST

Tokens are split at white space, as w2v splits them. Each label is trained against the rest.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.svm import LinearSVC

PREFIX = "__label__"


def read(path: str) -> tuple[list[set[str]], list[str]]:
    """Return the labels and the text of each line."""
    labels, texts = [], []
    with open(path, encoding="utf-8", newline="\n") as lines:
        for tokens in map(str.split, lines):
            labels.append({token for token in tokens if token.startswith(PREFIX)})
            texts.append(" ".join(token for token in tokens if token not in labels[-1]))
    return labels, texts


def nbsvm(features: Any, is_label: Any) -> tuple[Any, float]:
    """Return the weights and the bias of Wang and Manning (2012), with their C of 1 and their β of 0.25."""
    inside, outside = (1 + features[rows].sum(axis=0).A1 for rows in (is_label, ~is_label))
    ratios = np.log(inside / inside.sum() / (outside / outside.sum()))
    fitted = LinearSVC().fit(features.multiply(ratios).tocsr(), is_label)
    return ratios * (0.75 * np.abs(fitted.coef_).mean() + 0.25 * fitted.coef_[0]), 0.25 * fitted.intercept_[0]


def svm(features: Any, is_label: Any) -> tuple[Any, float]:
    fitted = LinearSVC().fit(features, is_label)
    return fitted.coef_[0], fitted.intercept_[0]


def train(kind: str, text: str, model: str) -> None:
    labels, texts = read(text)
    options = {"token_pattern": r"\S+", "lowercase": False, "ngram_range": (1, 1 if kind == "words" else 2)}
    if kind == "nbsvm":
        fit, vectorizer = nbsvm, CountVectorizer(binary=True, dtype=np.float64, **options)
    else:
        fit, vectorizer = svm, TfidfVectorizer(sublinear_tf=True, **options)
    features, names = vectorizer.fit_transform(texts), sorted(set().union(*labels))
    is_binary = len(names) == 2 and all(len(each) == 1 for each in labels)
    fitted = [fit(features, np.array([name in each for each in labels])) for name in names[: 1 if is_binary else None]]
    fitted += [(-fitted[0][0], -fitted[0][1])] if is_binary else []
    Path(model).write_bytes(pickle.dumps((vectorizer, names, fitted)))


def test(model: str, text: str) -> None:
    """Print P@1."""
    (vectorizer, names, fitted), (labels, texts) = pickle.loads(Path(model).read_bytes()), read(text)
    features = vectorizer.transform(texts)
    best = np.argmax([features @ weights + bias for weights, bias in fitted], axis=0)
    print(np.mean([names[label] in answers for label, answers in zip(best, labels, strict=True)]))


if __name__ == "__main__":
    train(*sys.argv[2:]) if sys.argv[1] == "train" else test(*sys.argv[2:])
