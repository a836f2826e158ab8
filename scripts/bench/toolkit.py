"""The commands that use vectors, beside the C tools and gensim.

    python -m scripts.bench.toolkit VECTORS.bin [PART...]

VECTORS.bin holds lower-case vectors in the binary format. The `text` and `binary` parts first write a large file of
random vectors into -folder, and keep it for later runs; the text one takes 2.9 GB.
"""

import argparse
import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import w2v
from scripts.bench.measure import W2V, Cost, c_tool, median, print_header, print_row, run, test_set

THRESHOLD = 30_000
QUERIES = 10_000
_GENSIM = "import sys; from gensim.models import KeyedVectors as K; v = K.load_word2vec_format(sys.argv[1], binary={})"


def scores(options: argparse.Namespace) -> None:
    from gensim.models import KeyedVectors

    peer = KeyedVectors.load_word2vec_format(options.vectors, binary=True)
    questions = test_set("questions-words.txt")
    ours = _json(options, "accuracy", options.vectors, THRESHOLD, "-questions", questions)["accuracy"]
    theirs = peer.evaluate_word_analogies(questions, restrict_vocab=THRESHOLD)[0]
    print_row("`accuracy`, share right", f"{ours:.6f}", f"gensim {theirs:.6f}", "")
    for name in ("wordsim353.tsv", "simlex999.txt"):
        ours = _json(options, "similarity", options.vectors, test_set(name))
        pearson, spearman, _ = peer.evaluate_word_pairs(test_set(name))
        print_row(
            f"`similarity` on {name}, Spearman and Pearson",
            f"{ours['spearman']:.6f}, {ours['pearson']:.6f}",
            f"gensim {spearman[0]:.6f}, {pearson[0]:.6f}",
            "",
        )


def accuracy(options: argparse.Namespace) -> None:
    questions, reports = test_set("questions-words.txt"), [options.folder / name for name in ("ours.txt", "c.txt")]
    ours = _repeated(options, [*W2V, "accuracy", options.vectors, THRESHOLD], questions, reports[0])
    theirs = run([c_tool("word2vec-compute-accuracy"), options.vectors, THRESHOLD], questions, reports[1])
    _compare(f"`accuracy` at {THRESHOLD:,} words", ours, "C", theirs)
    tallies = [re.findall(r"\(\d+ / \d+\)", report.read_text()) for report in reports]
    print_row("`accuracy`, sections with C's counts", sum(map(str.__eq__, *tallies)), f"C {len(tallies[1])}", "")


def distance(options: argparse.Namespace) -> None:
    words = w2v.load(options.vectors).words[1 : QUERIES + 1]
    queries = options.folder / "queries.txt"
    script = _GENSIM.format(True) + "; [v.most_similar(word, topn=40) for word in sys.stdin.read().split()]"
    for asked in (words[:1], words):
        queries.write_text("".join(f"{word}\n" for word in asked), encoding="utf-8")
        ours = _repeated(options, [*W2V, "distance", options.vectors], queries)
        theirs = run([sys.executable, "-c", script, options.vectors], queries)
        _compare(f"`distance`, queries: {len(asked):,}", ours, "gensim", theirs)


def loading(format: str, options: argparse.Namespace) -> None:
    path = options.folder / f"random-{options.words}x{options.size}.{format}"
    if not path.exists():
        matrix = np.random.default_rng(1).standard_normal((options.words, options.size), np.float32)
        w2v.Embeddings([f"word{row}" for row in range(options.words)], matrix).save(path, format)
    ours = _repeated(options, [sys.executable, "-c", "import sys, w2v; w2v.load(sys.argv[1])", path])
    theirs = run([sys.executable, "-c", _GENSIM.format(format == "binary"), path])
    _compare(f"Load {options.words:,} x {options.size} from {format}", ours, "gensim", theirs)
    megabytes = 4 * options.words * options.size / 1e6
    print_row(
        "Its memory, in matrices", f"{ours.megabytes / megabytes:.2f}", f"gensim {theirs.megabytes / megabytes:.2f}", ""
    )


def _json(options: argparse.Namespace, *arguments: object) -> dict:
    result = options.folder / "result.json"
    run([*W2V, *arguments, "-json", 1], stdout=result)
    return json.loads(result.read_text(encoding="utf-8"))


def _repeated(options: argparse.Namespace, command: list[object], *streams: Path) -> Cost:
    """The median leaves out the run that compiles or fills the page cache."""
    return median([run(command, *streams) for _ in range(options.repeats)])


def _compare(job: str, ours: Cost, peer: str, theirs: Cost) -> None:
    shown = [f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (ours, theirs)]
    print_row(job, shown[0], f"{peer} {shown[1]}", f"{theirs.seconds / ours.seconds:.1f}x")


PARTS = {
    "scores": scores,
    "accuracy": accuracy,
    "distance": distance,
    "binary": partial(loading, "binary"),
    "text": partial(loading, "text"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("-folder", type=Path, help="for the large files; a temporary one by default")
    parser.add_argument("-words", type=int, default=1_000_000)
    parser.add_argument("-size", type=int, default=300)
    parser.add_argument("-repeats", type=int, default=3)
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as temporary:
        options.folder = options.folder or Path(temporary)
        print_header("Job", "w2v", "Peer", "Faster")
        for part in options.parts or PARTS:
            PARTS[part](options)


if __name__ == "__main__":
    main()
