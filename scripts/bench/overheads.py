"""What a run costs besides training, and how it scales: `python -m scripts.bench.overheads CORPUS [PART...]`."""

import argparse
import json
import os
import tempfile
from pathlib import Path

from scripts.bench.measure import W2V, Cost, median, print_header, print_row, run, scores
from scripts.bench.training import WORD2VEC, plain_copy


def train(corpus: Path, *flags: object) -> tuple[Cost, float]:
    """The cost of the whole process, and the seconds of its epochs."""
    log = corpus.with_name("log.jsonl")
    cost = run([*W2V, "train", corpus, "-output", corpus.with_name("v.vec"), "-log", log, *flags])
    return cost, sum(json.loads(line)["seconds"] for line in log.read_text().splitlines())


def startup(corpus: Path, sample: Path) -> None:
    print_row("`w2v --help`", f"{median([run([*W2V, '--help']) for _ in range(9)]).seconds:.2f} s")
    os.environ["W2V_CACHE_DIR"] = str(corpus.with_name("cache"))
    cold, warm = (train(sample)[0].seconds for _ in range(2))
    print_row("Compiling, on the first run", f"{cold - warm:.1f} s")
    train(corpus, "-iter", 1)  # Only a large run compiles the printer.
    rest = sorted(cost.seconds - epochs for cost, epochs in (train(corpus, "-iter", 1) for _ in range(5)))
    print_row("Start-up, reading, tables and writing text vectors", f"{rest[2]:.2f} s ({rest[0]:.2f} to {rest[4]:.2f})")


def growth(corpus: Path, sample: Path) -> None:
    """-min-count grows too, which keeps the vocabulary the same."""
    before, tenfold, after = (
        train(corpus, *[corpus] * (copies - 1), "-min-count", 5 * copies, "-iter", 1)[0] for copies in (1, 10, 1)
    )
    print_row("Ten times the corpus: time", f"{2 * tenfold.seconds / (before.seconds + after.seconds):.1f}x")
    print_row("Ten times the corpus: peak memory", f"{tenfold.megabytes:.0f} MB, from {before.megabytes:.0f} MB")


def checkpoints(corpus: Path, sample: Path) -> None:
    """Saves hold up the epochs, so many of them in one run show what one costs."""
    flags = ["-iter", 2, "-checkpoint", corpus.with_name("checkpoint"), "-checkpoint-seconds"]
    (rare, rare_epochs), (often, epochs) = train(corpus, *flags, 300), train(corpus, *flags, 0.5)
    each = ((often.seconds - epochs) - (rare.seconds - rare_epochs)) / (epochs // 0.6)
    print_row("One checkpoint", f"{each:.2f} s, {each / 300:.2%} of the default interval")


def update(corpus: Path, sample: Path) -> None:
    lines, model = corpus.read_bytes().splitlines(keepends=True), corpus.with_name("half.w2v")
    first, second = corpus.with_name("first.txt"), corpus.with_name("second.txt")
    first.write_bytes(b"".join(lines[: len(lines) // 2]))
    second.write_bytes(b"".join(lines[len(lines) // 2 :]))
    for mode in ("cbow-neg", "cbow-hs"):
        marks = []
        for text, flags in ((first, ["-save-model", model]), (second, []), (second, ["-init", model])):
            train(text, *WORD2VEC[mode].split(), *flags)
            marks.append(f"{scores(corpus.with_name('v.vec'))[0]:.1f}")
        print_row(f"{mode}, analogy: first half, second half, second with `-init` from the first", ", ".join(marks))


def model(corpus: Path, sample: Path) -> None:
    native, fasttext = corpus.with_name("m.w2v"), corpus.with_name("m.bin")
    train(corpus, "-maxn", 6, "-iter", 1, "-save-model", native)
    run([*W2V, "convert", native, fasttext, "-format", "fasttext"])
    print_row(
        "Subword model: native, fastText's .bin",
        ", ".join(f"{each.stat().st_size / 1e6:.0f} MB" for each in (native, fasttext)),
    )
    for kind, word in (("a known", "king"), ("an unknown", "kingliest")):
        cost = median([run([*W2V, "distance", native, word]) for _ in range(9)])
        print_row(f"Its first query, for {kind} word", f"{cost.seconds:.2f} s")


def main() -> None:
    parts = {part.__name__: part for part in (startup, growth, checkpoints, update, model)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus, sample = plain_copy(options.corpus, Path(folder))
        train(sample)
        print_header("What", "Measured")
        for name in options.parts or parts:
            parts[name](corpus, sample)


if __name__ == "__main__":
    main()
