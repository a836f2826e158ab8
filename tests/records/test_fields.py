"""Each kind of model adds what its own command prints."""

import json
import math

import numpy as np
import pytest

from tests.records.samples import FORMULA, NUMBER, PLAIN, parsed, records


def test_every_kind_of_model_adds_what_its_own_command_prints(annotate, cli, trained):
    texts = [PLAIN, f"{FORMULA}\n\n{NUMBER} unheard\r\n"]
    files = {"arpa": "lm.arpa", "lm": "lm.w2v", "nnlm": "nnlm.w2v", "topic": "lda.w2v", "vector": "vectors.w2v"}
    flags = [f"-model={name}={trained(file)}" for name, file in (files | {"p": "labels.bin"}).items()]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in [texts[0], None, texts[1], " \n", "unheard"])
    written = annotate(*flags, "-score", "p=-1", "-pooling", "sif", stdin=lines).stdout
    first, null, second, blank, unknown = parsed(written)
    assert list(first) == ["text", "kind", "kind_score", "arpa", "lm", "nnlm", "topic", "topic_score", "vector", "p"]
    assert set(null.values()) == {None}
    assert set(blank.values()) == {None, " \n"}
    assert (unknown["topic"], unknown["topic_score"], unknown["vector"]) == (None, None, None)

    flat = "".join(" ".join(text.split()) + "\n" for text in texts)
    predicted = parsed(cli("predict-prob", trained("labels.bin"), "-", -1, "-json", stdin=flat).stdout)
    mixes = parsed(cli("topics", trained("lda.w2v"), "-", "-json", stdin=flat).stdout)
    vectors = cli("vectors", trained("vectors.w2v"), "-sentences", "-pooling", "sif", "-json", stdin=flat, status=3)
    for record, labels, mix, vector in zip([first, second], predicted, mixes, parsed(vectors.stdout), strict=True):
        chances = dict(zip(labels["labels"], labels["probabilities"], strict=True))
        assert (f"__label__{record['kind']}", record["kind_score"]) == next(iter(chances.items()))
        assert record["p"] == chances["__label__-1"]
        assert (record["topic"], record["topic_score"]) == (np.argmax(mix["mix"]), pytest.approx(max(mix["mix"])))
        assert record["vector"] == pytest.approx(vector["vector"], abs=1e-6)
    for name in ("arpa", "lm", "nnlm"):
        whole = json.loads(cli("perplexity", trained(files[name]), "-", "-json", stdin=texts[1]).stdout)
        assert math.isclose(second[name], whole["perplexity"], rel_tol=1e-5)


def test_a_model_that_remembers_its_tokenizer_takes_raw_text(cli, trained):
    text, labelled = (trained("labels.bin").with_name(name) for name in ("text", "labelled"))
    cli("train", text, "-size", 16, "-iter", 1, "-sample", 0, "-tokenize", 1, "-save-model", "v.w2v")
    cli("supervised", "-input", labelled, "-tokenize", 1, "-output", "c")
    lines = "".join(json.dumps({"text": each}) + "\n" for each in (PLAIN, PLAIN.upper().replace(" ", "!\n")))
    clean, raw = parsed(cli("annotate", "-model", "v=v.w2v", "-model", "c=c.bin", stdin=lines).stdout)
    assert clean["v"]
    assert raw | {"text": PLAIN} == clean


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-model labels.bin", "takes NAME=FILE"),
        ("-model kind=LM", "names 'kind' twice"),
        ("-model kind_score=LM", "two models would add the field 'kind_score'"),
        ("-model a.b=LM", "a dot names a nested field"),
        ("-score other=plain", "no -model does"),
        ("-score kind=absent", "has no label 'absent'; its labels are"),
        ("-model lm=LM -score lm=plain", "-score needs a classifier"),
        ("-pooling sif", "-pooling has no effect"),
        ("-rejected r.jsonl", "-rejected has no effect"),
        ("-keep kind=(", "-keep takes a condition"),
        ("-output o.csv", ".csv stands for"),
    ],
)
def test_flags_that_make_no_sense_are_refused(annotate, trained, flags, message):
    words = [word.replace("LM", str(trained("lm.arpa"))) for word in flags.split()]
    done = annotate(*words, stdin=records(1), status=2)
    assert message in done.stderr
    assert not done.stdout
