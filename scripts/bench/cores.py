"""What whole processes gain from more cores, beside gensim and beside the estimate of `parallelism`.

    python -m scripts.bench.cores CORPUS LABELLED [-jobs JOB...] [-threads N...] [-gensim-threads N...]

`LABELLED` is a classifier's text, and without its labels it is LDA's documents. Each figure is a single run.
gensim takes minutes on one thread, so by default it runs only on the most.
"""

import argparse
import re
import tempfile
from pathlib import Path

from scripts.bench.measure import W2V, print_header, print_row, run
from scripts.bench.parallelism import stages
from scripts.bench.training import WORD2VEC, command, plain_copy

JOBS = {
    "cbow-neg": f"train {WORD2VEC['cbow-neg']}",
    "skipgram-neg": f"train {WORD2VEC['skipgram-neg']}",
    "classifier": "supervised",
    "classifier-lr": "supervised -epoch 25 -lr 0.5 -wordNgrams 2",
    "glove": "glove",
    "lda": "lda -topics 100",
}


def measure(job: str, text: Path, folder: Path, options: argparse.Namespace) -> None:
    """Print a row for each number of threads. The gains are over the first."""
    vectors = folder / "result.vec"
    output = {"supervised": vectors.with_suffix(""), "lda": vectors.with_suffix(".w2v")}
    words = [*JOBS[job].split(), "-train", str(text), "-output", str(output.get(JOBS[job].split()[0], vectors))]
    run([*W2V, *words, "-iter", 1] if "-epoch" not in words else [*W2V, *words])  # Warms the caches.
    first = None
    for threads in options.threads:
        seconds = run([*W2V, *words, "-threads", threads]).seconds
        first = first or seconds
        estimate = f"{stages(words, threads)[-1][1].projected:.1f}" if threads > 1 else ""
        is_rival = threads in (options.gensim_threads or [max(options.threads)])
        rival = command(job, "gensim", text, vectors, threads, 1) if is_rival and job in WORD2VEC else None
        theirs = f"{run(rival).seconds:.1f}" if rival else ""
        print_row(job, threads, f"{seconds:.1f}", f"{first / seconds:.1f}x", estimate, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("-jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("-threads", nargs="+", type=int, default=[1, 4, 16])
    parser.add_argument("-gensim-threads", nargs="+", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus, documents = plain_copy(options.corpus, folder)[0], folder / "documents.txt"
        documents.write_bytes(re.sub(rb"__label__\S+", b"", options.labelled.read_bytes()))
        texts = {"classifier": options.labelled, "classifier-lr": options.labelled, "lda": documents}
        print_header("Job", "Threads", "Seconds", "Gain", "Estimated seconds", "gensim's seconds")
        for job in options.jobs:
            measure(job, texts.get(job, corpus), folder, options)


if __name__ == "__main__":
    main()
