"""Record what a release promises, for tests/released to hold later versions to: `python -m scripts.record_release`.

It writes the folder tests/released/VERSION: small files of every kind, what they hold, and the release's interface. It
uses only the command line and the public Python names, so the tests can describe today's code with the same functions.
"""

import hashlib
import inspect
import json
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

import w2v

RELEASES = Path(__file__).parents[1] / "tests" / "released"
W2V = [sys.executable, "-m", "w2v"]

_GROUPS = ["cat dog horse sheep", "red green blue café", "007 中文 $x$ new_york"]
_SMALL = "-size 8 -threads 1"
_WORD2VEC = f"train corpus.txt {_SMALL} -sample 0"
_STORING = [
    f"{_WORD2VEC} -save-model negative.w2v -output text.vec -save-vocab vocabulary.txt -log log.jsonl",
    f"{_WORD2VEC} -cbow 0 -hs 1 -negative 0 -save-model hs.w2v -output binary.bin -binary 1",
    f"{_WORD2VEC} -minn 2 -maxn 3 -bucket 20 -save-model subwords.w2v -output fasttext.bin -format fasttext",
    f"glove corpus.txt {_SMALL} -save-model glove.w2v -output glove.txt -format glove",
    "lsa corpus.txt -size 4 -threads 1 -save-model lsa.w2v -output compressed.vec.gz",
]
_VECTOR_FILES = ["*.w2v", "*.checkpoint", "*.vec*", "*.bin", "glove.txt"]
_EXPORTS = {"npy": "export.npy", "projector": "export.tsv"}
_STOPPED_RUNS = {
    "word2vec.checkpoint": f"train long.txt {_SMALL} -sample 0 -cbow 0 -alpha 0.00002 -iter 2",
    "glove.checkpoint": f"glove corpus.txt {_SMALL} -iter 100",
}
_LONG_REPEATS = 10_000
"""A checkpoint is due at most ten times a second, so one within an epoch needs a long corpus."""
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


def commands(folder: Path) -> list[str]:
    return re.findall(r"^  ([a-z]+)  ", run(folder, "-h").stdout, re.MULTILINE)


def flags(folder: Path, command: str) -> dict[str, list[str]]:
    """Return what help says of each spelling of each flag: the values that it takes, and its default.

    A default that help describes in words, as it depends on other things, is left out.
    """
    found = {}
    for entry in re.split(r"\n(?=  -)", run(folder, f"{command} -h").stdout)[1:]:
        spelled = re.match(r"\s*(-[\w-]+(?:, -[\w-]+)*) ?(\S*)", entry)
        default = re.search(r"\[default:\s+([\w.+-]+)\]", entry)
        facts = [f"takes {value}" for value in spelled[2].split("|") if value and not value.isupper()]
        found |= dict.fromkeys(spelled[1].split(", "), [*facts, f"default {default[1]}"] if default else facts)
    return found


def json_keys(text: str) -> list[str]:
    """Return the path of every key in some lines of JSON, such as `results.word`."""

    def paths(value: Any, prefix: str) -> Iterator[str]:
        for item in value if isinstance(value, list) else [value]:
            for key, inner in item.items() if isinstance(item, dict) else ():
                yield prefix + key
                yield from paths(inner, f"{prefix}{key}.")

    return sorted(set(paths([json.loads(line) for line in text.splitlines()], "")))


def python_names() -> dict[str, list[str]]:
    """Return each public name with its parameters, each as its kind, its name and its default."""
    example = w2v.Embeddings(["word"], [[1.0]])
    members = [name for name in dir(example) if not name.startswith("_")]
    members += ["__getitem__", "__contains__", "__len__", "__iter__"]
    names = {name: getattr(w2v, name) for name in w2v.__all__}
    names |= {f"Embeddings.{name}": getattr(example, name) for name in members}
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


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def write_long_corpus(folder: Path, repeats: int) -> None:
    (folder / "long.txt").write_bytes((folder / "corpus.txt").read_bytes() * repeats)


def _write_inputs(folder: Path) -> None:
    draw = random.Random(1)
    lines = [" ".join(draw.choices(_GROUPS[number % 3].split(), k=8)) + "\n" for number in range(30)]
    (folder / "corpus.txt").write_text("".join(lines), encoding="utf-8")
    (folder / "questions.txt").write_text(": section\ncat dog red green\n")
    (folder / "pairs.txt").write_text("cat dog 9\ncat red 1\nred green 8\n")
    write_long_corpus(folder, _LONG_REPEATS)


def _stop_midway(folder: Path, name: str, line: str) -> None:
    """Kill a run once it has a checkpoint, and keep beside that the vectors with which this release finishes it."""
    line = f"{line} -checkpoint {name} -output {name}.finished.vec"
    with subprocess.Popen([*W2V, *line.split(), "-checkpoint-seconds", "1e-6", "-debug", "0"], cwd=folder) as process:
        while not (folder / name).exists() and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    saved = (folder / name).read_bytes()
    print(name, re.search(r"Resuming .* at [1-9]\d?%", run(folder, line).stderr)[0])
    (folder / name).write_bytes(saved)


def _describe_files(folder: Path) -> dict[str, Any]:
    stored = sorted(path for pattern in _VECTOR_FILES for path in folder.glob(pattern))
    return {
        "contents": {path.name: contents(path) for path in stored},
        "info": {
            path.name: json.loads(run(folder, f"info {path.name} -json 1").stdout)
            for path in stored
            if path.suffix in (".w2v", ".checkpoint")
        },
        "unseen": {name: w2v.load(folder / name)["cats"].tolist() for name in ("subwords.w2v", "fasttext.bin")},
        "stopped runs": _STOPPED_RUNS,
        "long repeats": _LONG_REPEATS,
        "exports": _EXPORTS,
    }


def _describe_interface(folder: Path) -> dict[str, Any]:
    keys = {line: json_keys(run(folder, f"{line} -json 1").stdout) for line in _JSON_COMMANDS}
    return {
        "commands": {command: flags(folder, command) for command in ["", *commands(folder)]},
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
    target = RELEASES / w2v.__version__
    if target.exists():
        sys.exit(f"{target} exists, and a release's record never changes; raise the version first")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _write_inputs(folder)
        for line in [*_STORING, *(f"convert binary.bin {name}" for name in _EXPORTS.values())]:
            run(folder, line)
        for name, line in _STOPPED_RUNS.items():
            _stop_midway(folder, name, line)
        _write_json(folder / "files.json", _describe_files(folder))
        _write_json(folder / "interface.json", _describe_interface(folder))
        shutil.copytree(folder, target, ignore=shutil.ignore_patterns("long.txt", ".*"))


if __name__ == "__main__":
    main()
