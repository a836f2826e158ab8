"""Record what a release promises, for tests/released to hold later versions to: `python -m scripts.record_release`.

It writes the folder tests/released/VERSION, or the one that its argument names: small files of every kind, what they
hold and answer, and the release's interface. It uses only the command line and the public Python names, so the tests
can describe today's code with the same functions.
"""

import hashlib
import inspect
import json
import pickle
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import w2v
from w2v import fasttext

RELEASES = Path(__file__).parents[1] / "tests" / "released"
W2V = [sys.executable, "-m", "w2v"]

_GROUPS = ["cat dog horse sheep", "red green blue café", "007 中文 $x$ new_york"]
_SMALL = "-size 8 -threads 1"
_WORD2VEC = f"train corpus.txt {_SMALL} -sample 0"
_CLASSIFIER = "supervised -input labelled.txt -dim 8 -thread 1"
_NNLM = f"nnlm corpus.txt {_SMALL} -order 3 -hidden 8"
_LDA = "lda corpus.txt -topics 3 -threads 1"
_STORING = [
    f"{_WORD2VEC} -save-model negative.w2v -output text.vec -save-vocab vocabulary.txt -log log.jsonl",
    f"{_WORD2VEC} -cbow 0 -hs 1 -negative 0 -save-model hs.w2v -output binary.bin -binary 1",
    f"{_WORD2VEC} -minn 2 -maxn 3 -bucket 20 -save-model subwords.w2v -output fasttext.bin -format fasttext",
    f"{_WORD2VEC} -iter 30 -attention 1 -save-model attention.w2v -output /dev/null",
    f"{_WORD2VEC} -preset best -save-model preset.w2v -output /dev/null",
    f"{_WORD2VEC} -iter 30 -context line -save-model baskets.w2v -output /dev/null",
    f"glove corpus.txt {_SMALL} -save-model glove.w2v -output glove.txt -format glove",
    "lsa corpus.txt -size 4 -threads 1 -save-model lsa.w2v -output compressed.vec.gz",
    f"{_CLASSIFIER} -wordNgrams 2 -minn 2 -maxn 3 -bucket 300 -epoch 20 -lr 0.5 -output classifier",
    f"{_CLASSIFIER} -loss hs -output tree",
    "quantize -output classifier -qnorm -cutoff 280 -dsub 4 -thread 1",
    f"{_LDA} -iter 50 -save-model lda.w2v",
    f"{_NNLM} -iter 30 -save-model nnlm.w2v",
    "lm corpus.txt -threads 1 -output lm.arpa -save-model lm.w2v",
]
_VECTOR_FILES = ["*.w2v", "*.checkpoint", "*.vec*", "*.bin", "*.ftz", "glove.txt"]
_EXPORTS = {"npy": "export.npy", "projector": "export.tsv"}
_STOPPED_RUNS = {
    "word2vec.checkpoint": _WORD2VEC,
    "within-epoch.checkpoint": f"train long.txt {_SMALL} -sample 0 -cbow 0 -alpha 0.00002 -iter 2",
    "attention.checkpoint": f"{_WORD2VEC} -attention 1",
    "preset.checkpoint": f"{_WORD2VEC} -preset best",
    "update.checkpoint": f"{_WORD2VEC} -init negative.w2v",
    "subwords.checkpoint": f"{_WORD2VEC} -cbow 0 -minn 2 -maxn 3 -bucket 20",
    "glove.checkpoint": f"glove corpus.txt {_SMALL}",
    "classifier.checkpoint": _CLASSIFIER,
    "classifier-epochs.checkpoint": f"{_CLASSIFIER} -epoch 20 -wordNgrams 2 -bucket 20",
    "lda.checkpoint": f"{_LDA} -save-model /dev/null",
    "nnlm.checkpoint": f"{_NNLM} -valid lines.txt -save-model /dev/null",
}
"""Most leave the number of epochs to the release, since a later one has to resume them whatever its own default is."""
_LONG_REPEATS = 10_000
"""A checkpoint is due at most ten times a second, so one within an epoch needs a long corpus."""
_QUESTIONS = [
    "attention attention.w2v cat dog horse red",
    "distance preset.w2v cat -top 3",
    "hits baskets.w2v lines.txt -top 3",
    "perplexity lm.arpa lines.txt",
    "perplexity lm.w2v lines.txt -lines 1",
    "perplexity nnlm.w2v lines.txt -lines 1",
    "perplexity nnlm.w2v lines.txt -mix lm.arpa",
    "predict-prob classifier.bin lines.txt 3",
    "predict-prob classifier.ftz lines.txt 3",
    "predict-prob tree.bin lines.txt 2",
    "recommend baskets.w2v cat dog -top 3",
    "test classifier.bin labelled.txt",
    "test-label classifier.ftz labelled.txt",
    "topics lda.w2v -top 4",
    "topics lda.w2v lines.txt",
    "vectors subwords.w2v cats dog -sentences 1",
    "vectors baskets.w2v cat red -sentences 1 -pooling sif",
]
_JSON_COMMANDS = [
    "accuracy text.vec -questions questions.txt",
    "analogy text.vec cat dog red",
    "distance text.vec cat",
    "distance text.vec unseen",
    "info negative.w2v",
    "ngrams cat -from subwords.w2v",
    "similarity text.vec pairs.txt",
    "vectors text.vec cat",
    "vectors text.vec cat dog -sentences 1",
]


def run(folder: Path, line: str) -> subprocess.CompletedProcess[str]:
    """Run `w2v LINE` in `folder`. It has to succeed, though some words may be unknown."""
    done = subprocess.run([*W2V, *line.split()], cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(f"w2v {line}: {done.stderr}")
    return done


def commands(help_text: str) -> list[str]:
    return re.findall(r"^  ([a-z][a-z-]+)  ", help_text, re.MULTILINE)


def flags(help_text: str) -> dict[str, list[str]]:
    """Return what help says of each spelling of each flag: the values that it takes, and its default.

    A default that help describes in words, as it depends on other things, is left out.
    """
    found = {}
    for entry in re.split(r"\n(?=  -)", help_text)[1:]:
        spelled = re.match(r"\s*(-[\w-]+(?:, -[\w-]+)*) ?(\S*)", entry)
        default = re.search(r"\[default:\s+([\w.+-]+)\]", entry)
        facts = [f"takes {value}" for value in spelled[2].split("|") if value and not value.isupper()]
        found |= dict.fromkeys(spelled[1].split(", "), [*facts, f"default {default[1]}"] if default else facts)
    return found


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.splitlines()]


def json_keys(text: str) -> list[str]:
    """Return the path of every key in some lines of JSON, such as `results.word`."""

    def paths(value: Any, prefix: str) -> Iterator[str]:
        for item in value if isinstance(value, list) else [value]:
            for key, inner in item.items() if isinstance(item, dict) else ():
                yield prefix + key
                yield from paths(inner, f"{prefix}{key}.")

    return sorted(set(paths(json_lines(text), "")))


def python_names() -> dict[str, list[str]]:
    """Return each public name with its parameters, each as its kind, its name and its default."""
    example = w2v.Embeddings(["word"], [[1.0]])
    members = [name for name in dir(example) if not name.startswith("_")]
    members += ["__getitem__", "__contains__", "__len__", "__iter__"]
    names = {name: getattr(w2v, name) for name in w2v.__all__}
    names |= {f"Embeddings.{name}": getattr(example, name) for name in members}
    functions = ["load_model", "tokenize", "train_supervised", "train_unsupervised"]
    names |= {f"fasttext.{name}": getattr(fasttext, name) for name in functions}
    return {name: _parameters(value) for name, value in names.items()}


def _parameters(value: Any) -> list[str]:
    if not callable(value) or value is w2v.Error:
        return []
    parameters = inspect.signature(value).parameters.values()
    return [f"{each.kind.description}: {each.replace(annotation=each.empty)}" for each in parameters]


def contents(path: Path) -> dict[str, Any]:
    """Return a file's words and a digest of its vectors."""
    vectors = w2v.load(path)
    return {"words": " ".join(vectors.words), "vectors": digest(vectors.matrix.astype("<f4").tobytes())}


def answers_of(unpickled: Any) -> Any:
    """Return what a pickled object answers, as JSON holds it."""
    if isinstance(unpickled, w2v.Tokenizer):
        return unpickled("The Cat's dog, in New York!")
    if isinstance(unpickled, w2v.Embeddings):
        parts = [unpickled.words, unpickled.nearest("cat", 3), unpickled.counts, unpickled.outputs]
    else:
        parts = [unpickled.words, unpickled.labels, unpickled.predict("cat dogs red", 3), unpickled["cats"]]
    return json.loads(json.dumps(parts, default=lambda array: np.asarray(array).tolist()))


def output_flag(line: str, stem: str) -> str:
    """Return the flag with which a training command writes STEM.vec. fastText's commands take a prefix."""
    return f"-output {stem}" if " -input " in line else f"-output {stem}.vec"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def write_long_corpus(folder: Path, repeats: int) -> None:
    (folder / "long.txt").write_bytes((folder / "corpus.txt").read_bytes() * repeats)


def _write_inputs(folder: Path) -> None:
    draw = random.Random(1)
    lines = [" ".join(draw.choices(_GROUPS[number % 3].split(), k=8)) + "\n" for number in range(30)]
    rare = "cat seldom dog seldom horse seldom\n"  # Under -min-count, until an update sees it again.
    (folder / "corpus.txt").write_text("".join([*lines, rare]), encoding="utf-8")
    labelled = (f"__label__{number % 3} {line}" for number, line in enumerate(lines))
    (folder / "labelled.txt").write_text("".join(labelled), encoding="utf-8")
    (folder / "lines.txt").write_text("cat dog horse\nred café unseen blue\n007 中文 cat\n", encoding="utf-8")
    (folder / "stop.txt").write_text("the\nin\n")
    (folder / "questions.txt").write_text(": section\ncat dog red green\n")
    (folder / "pairs.txt").write_text("cat dog 9\ncat red 1\nred green 8\n")
    write_long_corpus(folder, _LONG_REPEATS)


def _stop_midway(folder: Path, name: str, line: str) -> str:
    """Kill a run once it has a checkpoint, and keep beside that the vectors with which this release finishes it.

    Return how far the run had come, as a percentage.
    """
    line = f"{line} -checkpoint {name} {output_flag(line, f'{name}.finished')}"
    for _ in range(20):  # A short run may end before it is killed.
        with subprocess.Popen([*W2V, *line.split(), "-checkpoint-seconds", "1e-6"], cwd=folder) as process:
            while not (folder / name).exists() and process.poll() is None:
                time.sleep(0.0002)
            process.kill()
        if not (folder / name).exists():
            continue
        saved = (folder / name).read_bytes()
        if resumed := re.search(r"Resuming .* at ([1-7]?\d%)", run(folder, line).stderr):
            (folder / name).write_bytes(saved)
            (folder / f"{name}.finished.bin").unlink(missing_ok=True)
            return resumed[1]
    raise RuntimeError(f"w2v {line} could not be stopped midway")


def _write_pickles(folder: Path) -> dict[str, Any]:
    objects = {name: w2v.load(folder / name) for name in ("text.vec", "subwords.w2v", "lda.w2v")}
    objects |= {name: fasttext.load_model(folder / name) for name in ("tree.bin", "classifier.ftz")}
    objects["tokenizer"] = w2v.Tokenizer(stop_words=folder / "stop.txt")
    answers = {f"{name}.pickle": answers_of(each) for name, each in objects.items()}  # This fills their caches.
    for name, each in objects.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(each))
    return answers


def _describe_files(folder: Path) -> dict[str, Any]:
    stopped_at = {name: _stop_midway(folder, name, line) for name, line in _STOPPED_RUNS.items()}
    stored = sorted(path for pattern in _VECTOR_FILES for path in folder.glob(pattern))
    return {
        "contents": {path.name: contents(path) for path in stored if path.name != "lm.w2v"},
        "info": {
            path.name: json.loads(run(folder, f"info {path.name} -json 1").stdout)
            for path in stored
            if path.suffix in (".w2v", ".ftz")
        },
        "unseen": {name: w2v.load(folder / name)["cats"].tolist() for name in ("subwords.w2v", "fasttext.bin")},
        "answers": {line: json_lines(run(folder, f"{line} -json 1").stdout) for line in _QUESTIONS},
        "pickles": _write_pickles(folder),
        "stopped runs": _STOPPED_RUNS,
        "stopped at": stopped_at,
        "long repeats": _LONG_REPEATS,
        "exports": _EXPORTS,
    }


def _describe_interface(folder: Path) -> dict[str, Any]:
    keys = {line: json_keys(run(folder, f"{line} -json 1").stdout) for line in _JSON_COMMANDS}
    names = ["", *commands(run(folder, "-h").stdout)]
    return {
        "commands": {name: flags(run(folder, f"{name} -h").stdout) for name in names},
        "json": keys,
        "log": {_STORING[0]: json_keys((folder / "log.jsonl").read_text())},
        "python": python_names(),
    }


def _write_json(path: Path, parts: dict[str, Any]) -> None:
    """Write JSON with a line for each entry of each part, which keeps it small and readable."""

    def lines(value: Any, depth: int) -> str:
        if depth == 2 or not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        entries = (f"{' ' * (depth + 1)}{json.dumps(key)}: {lines(inner, depth + 1)}" for key, inner in value.items())
        return "{\n" + ",\n".join(entries) + "\n" + " " * depth + "}"

    path.write_text(lines(parts, 0) + "\n", encoding="utf-8")


def main() -> None:
    target = RELEASES / (sys.argv[1] if sys.argv[1:] else w2v.__version__)
    if target.exists():
        sys.exit(f"{target} exists, and a release's record never changes; raise the version first")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _write_inputs(folder)
        for line in [*_STORING, *(f"convert binary.bin {name}" for name in _EXPORTS.values())]:
            run(folder, line)
        _write_json(folder / "files.json", _describe_files(folder))
        _write_json(folder / "interface.json", _describe_interface(folder))
        shutil.copytree(folder, target, ignore=shutil.ignore_patterns("long.txt", ".*"))


if __name__ == "__main__":
    main()
