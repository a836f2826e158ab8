"""`w2v compare`, on made vectors whose noise grows with their row, and on two trained corpora."""

import json

import numpy as np
import pytest

import w2v
from tests.corpora import planted_groups
from w2v.commands.main import _run

WORDS = [f"w{row}" for row in range(1000)]
MEANINGS = np.random.default_rng(0).normal(size=(1000, 30))


def save_run(path, seed, meanings=MEANINGS, noise=1.0):
    random = np.random.default_rng(seed)
    noisy = meanings + np.linspace(0.05, 1, 1000)[:, None] * noise * random.normal(size=meanings.shape)
    w2v.Embeddings(WORDS, noisy @ np.linalg.qr(random.normal(size=(30, 30)))[0]).save(path)


@pytest.fixture
def compare(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def compare(line, status=0):
        ended, printed = _run(["compare", *line.split()]), capfd.readouterr()
        assert ended == status, printed.err
        return printed.err if status else printed.out.splitlines()

    return compare


def test_a_rotation_alone_changes_nothing(compare):
    save_run("a.bin", 1, noise=0)
    save_run("b.bin", 2, noise=0)
    rows = [line.split("\t") for line in compare("a.bin b.bin")]
    assert sorted(word for word, _, _ in rows) == sorted(WORDS)
    np.testing.assert_allclose([[float(each) for each in row[1:]] for row in rows], 1, atol=1e-5)


def test_a_baseline_puts_a_real_change_above_the_noise_of_rare_words(compare):
    changed = MEANINGS.copy()
    changed[5] = MEANINGS[5] + MEANINGS[6]
    save_run("a.bin", 1, noise=0.7)
    save_run("a2.bin", 2, noise=0.7)
    save_run("b.bin", 3, changed, noise=0.7)
    plain = [line.split("\t") for line in compare("a.bin b.bin")]
    assert plain[0][0] != "w5"
    assert (np.diff([float(cosine) for _, cosine, _ in plain]) >= 0).all()
    assert compare("a.bin b.bin -baseline a2.bin")[0].split("\t") == next(row for row in plain if row[0] == "w5")


def test_words_swapped_between_two_corpora_come_out_on_top(compare):
    lines, group_of = planted_groups(lines=1500)
    one = lines[0][0]
    other = next(word for word in group_of if group_of[word] != group_of[one])
    swapped = [[{one: other, other: one}.get(word, word) for word in line] for line in lines]
    for seed, (name, corpus) in enumerate([("a.w2v", lines), ("a2.w2v", lines), ("b.w2v", swapped)]):
        w2v.train(corpus, size=16, sample=0, iter=5, threads=1, seed=seed, save_model=name)
    for flags in ("", "-baseline a2.w2v"):
        found = {each["word"]: each for each in map(json.loads, compare(f"a.w2v b.w2v -top 5 -json 1 {flags}")[:2])}
        assert found.keys() == {one, other}
        assert found[one]["counts"] == [sum(line.count(one) for line in corpus) for corpus in (lines, swapped)]
        groups = [{group_of[word] for word in side} for side in found[one]["neighbours"]]
        assert (groups, found[one]["overlap"]) == ([{group_of[one]}, {group_of[other]}], 0)


def test_models_that_cannot_be_compared_are_refused(compare):
    save_run("a.bin", 1)
    save_run("b.bin", 2)
    w2v.Embeddings(WORDS[:5], MEANINGS[:5]).save("few.bin")
    w2v.Embeddings(WORDS, MEANINGS[:, :4]).save("small.bin")
    assert "a.bin with few.bin: too few shared words" in compare("a.bin few.bin", 1)
    assert "a.bin with few.bin" in compare("a.bin b.bin -baseline few.bin", 1)
    assert "size 4" in compare("a.bin small.bin", 1)
    assert "another -seed" in compare("a.bin b.bin -baseline a.bin", 1)
