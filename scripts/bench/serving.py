"""What follows training, beside its plain alternatives: `python -m scripts.bench.serving CORPUS VECTORS`.

It times all neighbours against the bare matrix product, `embed` against gensim, and `-column` against `jq`.
"""

import argparse
import json
import shlex
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

import w2v
from scripts.bench.measure import W2V, print_header, print_row, run

WORDS, SIZE, TOP, BLOCK = 100_000, 100, 20, 500


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def compare(job: str, ours: float, other: str, theirs: float) -> None:
    print_row(job, f"{ours:.2f}", other, f"{theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("vectors", type=Path)
    options = parser.parse_args()
    print_header("Job", "Seconds", "Against", "Seconds")
    with tempfile.TemporaryDirectory() as folder, options.corpus.open(encoding="utf-8") as lines:
        random = w2v.Embeddings(range(WORDS), np.random.default_rng(0).normal(size=(WORDS, SIZE)))
        random.save(path := Path(folder, "random.bin"))
        random.neighbours(range(5000))  # This compiles the kernel.
        scores, matrix = np.empty((BLOCK, WORDS), np.float32), random.matrix
        bare = seconds(
            lambda: [np.matmul(matrix[at : at + BLOCK], matrix.T, out=scores) for at in range(0, WORDS, BLOCK)]
        )
        compare("`neighbours()`", seconds(random.neighbours), "The matrix product", bare)
        compare(
            "`distance -all 1`",
            run([*W2V, "distance", path, "-all", 1, "-top", TOP]).seconds,
            "The matrix product",
            bare,
        )

        texts = lines.readlines()
        vectors, sentences = w2v.load(options.vectors), [text.split() for text in islice(texts, 20_000) if text.strip()]
        peer = vectors.to_gensim()
        vectors.embed(sentences[:1])
        theirs = seconds(lambda: [peer.get_mean_vector(words) for words in sentences])
        compare("`embed`", seconds(lambda: vectors.embed(sentences)), "gensim's `get_mean_vector`", theirs)

        table = Path(folder, "corpus.jsonl")
        table.write_text("".join(json.dumps({"id": at, "text": text.strip()}) + "\n" for at, text in enumerate(texts)))
        run([*W2V, "vocab", options.corpus])
        piped = run(["sh", "-c", f"jq -r .text {shlex.quote(str(table))} | {shlex.join(W2V)} vocab -"]).seconds
        compare("`vocab -column`", run([*W2V, "vocab", table, "-column", "text"]).seconds, "`jq -r` in a pipe", piped)


if __name__ == "__main__":
    main()
