"""`make bench`: whole-process time, peak memory and scores of w2v and its peers, back to back.

    python -m scripts.bench.training CORPUS [-modes MODE...] [-peers PEER...] [-repeats N] [-peer-repeats N]

A row is the median cost and the mean scores of its repeats, each with another seed. A peer runs between w2v's
repeats, so that a drift in the machine's speed touches both. `-peers none` runs w2v alone, and
`-peers fast best` sets its presets beside `classic` in the same way.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from xopen import xopen

from scripts.bench.measure import W2V, c_tool, median, print_header, print_row, run, scores, test_set
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.system.machine import default_threads

WORD2VEC = {
    "cbow-neg": "-cbow 1 -hs 0 -negative 5",
    "skipgram-neg": "-cbow 0 -hs 0 -negative 5",
    "cbow-hs": "-cbow 1 -hs 1 -negative 0",
    "skipgram-hs": "-cbow 0 -hs 1 -negative 0",
    "size-300": "-cbow 1 -size 300",
    "large": "-cbow 1 -size 300 -min-count 1 -iter 2",
    "cbow-fast": "-cbow 1 -preset fast",
    "cbow-best": "-cbow 1 -preset best",
    "skipgram-fast": "-cbow 0 -preset fast",
    "skipgram-best": "-cbow 0 -preset best",
    "attention": "-cbow 1 -attention 1",
    "c-demo": "-cbow 1 -size 200 -window 8 -negative 25 -sample 1e-4 -iter 3",
}
PRESETS = ["fast", "best"]
FASTTEXT = {"fasttext-skipgram": "skipgram", "fasttext-cbow": "cbow"}
COUNTING = {"glove": "glove", "glove-small": "glove -memory 0.25", "lsa": "lsa", "lsa-tfidf": "lsa -matrix tfidf"}


def word2vec_settings(flags: str) -> Word2VecSettings:
    words = flags.split()
    pairs = zip(words[::2], words[1::2], strict=True)
    return Word2VecSettings.parse({name[1:].replace("-", "_"): value for name, value in pairs})


def command(mode: str, trainer: str, corpus: Path, vectors: Path, threads: int, seed: int) -> list[object] | None:
    """How `trainer` does `mode`, if it can."""
    flags = ["-train", corpus, "-output", vectors, "-threads", threads]
    peer = [sys.executable, "-m", "scripts.bench.peers", trainer, *flags, "-seed", seed]
    if mode in WORD2VEC:
        own = WORD2VEC[mode].split()
        if trainer != "w2v" and {"-preset", "-attention"} & set(own):
            return None
        if trainer == "c":
            return [c_tool("word2vec"), *own, *flags]
        ours = [*W2V, "train", *own, *flags, "-seed", seed]
        if trainer in PRESETS:
            return [*ours, "-preset", trainer]
        return {"w2v": ours, "gensim": peer + own}.get(trainer)
    if mode in FASTTEXT:
        flags = ["-input", corpus, "-output", vectors.with_suffix(""), "-thread", threads, "-seed", seed]
        return {"w2v": [*W2V, FASTTEXT[mode], *flags], "fasttext": [*peer, "-model", FASTTEXT[mode]]}.get(trainer)
    return [*W2V, *COUNTING[mode].split(), *flags, "-seed", seed] if trainer == "w2v" else None


def compare(mode: str, options: argparse.Namespace, corpus: Path, sample: Path) -> None:
    vectors = sample.with_name("vectors.vec")
    for trainer in {"w2v", *PRESETS} & {"w2v", *options.peers}:
        if words := command(mode, trainer, sample, vectors, options.threads, 1):
            run(words)  # Warms the compile cache.
    costs, marks = defaultdict(list), defaultdict(list)
    for seed in range(1, options.repeats + 1):
        for trainer in ["w2v", *(options.peers if seed <= (options.peer_repeats or options.repeats) else [])]:
            if words := command(mode, trainer, corpus, vectors, options.threads, seed):
                costs[trainer].append(run(words))
                marks[trainer].append(scores(vectors, options.pairs))
    for trainer, each in costs.items():
        cost = median(each)
        analogy, *similarities = map(statistics.mean, zip(*marks[trainer], strict=True))
        ratio = f"{cost.seconds / median(costs['w2v']).seconds:.2f}x" if trainer != "w2v" else ""
        spread = f" ({min(each).seconds:.1f} to {max(each).seconds:.1f})" if len(each) > 1 else ""
        cells = (f"{cost.seconds:.1f}{spread}", ratio, f"{cost.megabytes:,.0f}", f"{analogy:.1f}")
        print_row(mode, trainer, *cells, *(f"{each:.3f}" for each in similarities))


def plain_copy(corpus: Path, folder: Path) -> tuple[Path, Path]:
    """The corpus uncompressed, as the peers need it, and its start."""
    whole, sample = folder / "corpus.txt", folder / "sample.txt"
    with xopen(corpus, "rb") as source, whole.open("wb") as target:
        shutil.copyfileobj(source, target)
    with whole.open("rb") as source:
        sample.write_text(source.read(2_000_000).decode(errors="ignore"), "utf-8")
    return whole, sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-modes", nargs="+", choices=[*WORD2VEC, *FASTTEXT, *COUNTING], default=list(WORD2VEC)[:4])
    parser.add_argument(
        "-peers", nargs="+", choices=["gensim", "c", "fasttext", *PRESETS, "none"], default=["gensim", "c", "fasttext"]
    )
    parser.add_argument("-repeats", type=int, default=1)
    parser.add_argument("-peer-repeats", type=int, help="fewer than -repeats, since peers take minutes")
    parser.add_argument("-pairs", nargs="+", type=Path, default=[test_set("wordsim353.tsv"), test_set("simlex999.txt")])
    parser.add_argument("-threads", type=int, default=default_threads())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus, sample = plain_copy(options.corpus, Path(folder))
        print_header(
            "Mode",
            "Trainer",
            "Seconds",
            "w2v is faster by",
            "Peak MB",
            "Analogy",
            *(each.stem for each in options.pairs),
        )
        for mode in options.modes:
            compare(mode, options, corpus, sample)


if __name__ == "__main__":
    main()
