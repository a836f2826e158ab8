"""Models open on other systems. Each run leaves its own in `$W2V_EXCHANGE`, and opens all that it finds there."""

import json
import os
import platform
from pathlib import Path

import numpy as np

import w2v
from tests.corpora import as_text, planted_groups
from w2v import fasttext

LINES, GROUP_OF = planted_groups(lines=500)


def answers(folder):
    line, ngrams = " ".join(LINES[0]), w2v.load(folder / "lm.w2v")
    return {
        **{name: w2v.load(folder / name).matrix.tolist() for name in ("native.w2v", "text.vec", "binary.bin")},
        "classifier": fasttext.load_model(folder / "classifier.bin").predict(line, 5)[1].tolist(),
        "n-grams": ngrams.score(line),
    }


def test_every_system_gets_the_same_answers_from_every_system_s_models(cli, tmp_path):
    exchange = Path(os.environ.get("W2V_EXCHANGE") or tmp_path / "exchange").absolute()
    (own := exchange / f"{platform.system()}-{platform.machine()}").mkdir(parents=True, exist_ok=True)
    vectors = w2v.train(LINES, size=16, save_model=own / "native.w2v", output=own / "text.vec")
    vectors.save(own / "binary.bin")
    (tmp_path / "labelled").write_text(as_text([f"__label__{GROUP_OF[line[0]]}", *line] for line in LINES))
    fasttext.train_supervised(str(tmp_path / "labelled"), dim=16, verbose=0).save_model(own / "classifier.bin")
    cli("lm", "labelled", "-order", 3, "-save-model", own / "lm.w2v")
    (own / "answers.json").write_text(json.dumps(answers(own), default=float))
    for recorded in exchange.glob("*/answers.json"):
        now = answers(recorded.parent)
        for name, then in json.loads(recorded.read_text()).items():
            np.testing.assert_allclose(now[name], then, rtol=1e-4, err_msg=f"{recorded.parent.name}: {name}")
