"""A small model of each kind, trained on words in planted groups."""

import subprocess
import sys

import pytest

from tests.corpora import as_text
from tests.records.samples import GROUP_OF, LABELS, SENTENCES

TRAININGS = [
    "supervised -input labelled -output labels -verbose 0",
    "lm text -order 2 -output lm.arpa -save-model lm.w2v",
    "nnlm text -size 16 -iter 1 -save-model nnlm.w2v",
    "lda text -topics 4 -iter 20 -save-model lda.w2v",
    "train text -size 16 -iter 1 -sample 0 -save-model vectors.w2v",
]


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A function that returns the path of a model, which it trains when it is first asked for."""
    folder = tmp_path_factory.mktemp("models")
    (folder / "text").write_text(as_text(SENTENCES))
    (folder / "labelled").write_text(as_text([f"__label__{LABELS[GROUP_OF[line[0]]]}", *line] for line in SENTENCES))

    def path(name):
        if not (folder / name).exists():
            line = next(line for line in TRAININGS if name.removesuffix(".bin") in line.split())
            subprocess.run([sys.executable, "-m", "w2v", *line.split()], cwd=folder, check=True)
        return folder / name

    return path


@pytest.fixture
def annotate(cli, trained):
    """Run `w2v annotate` with the classifier as the field `kind`."""
    return lambda *args, **options: cli("annotate", "-model", f"kind={trained('labels.bin')}", *args, **options)
