"""`w2v phrase` beside C word2phrase, and the speed of `w2v tokenize`.

python -m scripts.bench.preparing -corpus corpus.txt -english prose.txt -chinese news.txt
"""

import argparse
import filecmp
import tempfile
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from xopen import xopen

from scripts.bench.measure import W2V, Cost, c_tool, median, print_header, print_row, run

C_WORD_BYTES = 58
THRESHOLDS = (200, 100)
"""The two runs of the C demos."""


def phrase(corpus: Path, folder: Path, repeats: int) -> None:
    """On one line, since the C tool counts pairs across line ends. Each second run reads the C tool's first."""
    source, ours = folder / "0", folder / "ours"
    with xopen(corpus, "rb") as text:
        source.write_bytes(text.read().replace(b"\n", b" ") + b"\n")
    print_header("phrase", "C word2phrase", "w2v", "Faster", "Output")
    for number, threshold in enumerate(THRESHOLDS, 1):
        theirs = folder / str(number)
        flags = ["-train", source, "-threshold", threshold, "-output"]
        peer = median([run([c_tool("word2phrase"), *flags, theirs]) for _ in range(repeats)])
        own = median([run([*W2V, "phrase", *flags, ours]) for _ in range(repeats)])
        speedup = f"{peer.seconds / own.seconds:.1f}x"
        print_row(f"Run {number}, threshold {threshold}", shown(peer), shown(own), speedup, agreement(ours, theirs))
        source = theirs
    print()


def agreement(ours: Path, theirs: Path) -> str:
    """Compares the joins word by word, so that one difference does not shift all that follow."""
    if filecmp.cmp(ours, theirs, shallow=False):
        return "the same bytes"
    own, peer = (path.read_bytes().replace(b"_", b" _").split() for path in (ours, theirs))
    different = [(one, other) for one, other in zip_longest(own, peer, fillvalue=b"") if one != other]
    if all(one.startswith(other) and len(other) >= C_WORD_BYTES for one, other in different):
        return f"the same, but for {len(different):,} long words that C cuts short"
    return f"{len(different):,} of {len(own):,} words differ"


def tokenize(name: str, prose: Path, flags: Sequence[str], megabytes: int, folder: Path, repeats: int) -> None:
    """The prose is repeated up to `megabytes`. The tokenizer remembers no words, so repeats do not flatter it."""
    with xopen(prose, "rb") as file:
        text = file.read()
    source = folder / "prose"
    size = source.write_bytes(text * -(-megabytes * 10**6 // len(text))) / 1e6
    cost = median([run([*W2V, "tokenize", *flags, source], stdout=folder / "words") for _ in range(repeats)])
    print_row(f"{name}, {size:.0f} MB", shown(cost), f"{size / cost.seconds:.1f}")


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-corpus", type=Path, help="training text, for phrase")
    parser.add_argument("-english", type=Path, help="raw English prose in UTF-8, with curly quotes and dashes")
    parser.add_argument("-chinese", type=Path, help="raw Chinese prose in UTF-8")
    parser.add_argument("-repeats", type=int, default=3, help="runs to take the median of")
    given = parser.parse_args()
    if not (given.corpus or given.english or given.chinese):
        parser.error("give at least one of -corpus, -english and -chinese")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.corpus:
            run([*W2V, "phrase", "-min-count", 1, __file__])  # Compiles the kernels.
            phrase(given.corpus, folder, given.repeats)
        if given.english or given.chinese:
            print_header("tokenize", "w2v", "MB/s")
        if given.english:
            tokenize("English", given.english, [], 100, folder, given.repeats)
        if given.chinese:
            tokenize("Chinese", given.chinese, ["-language", "zh"], 20, folder, given.repeats)


if __name__ == "__main__":
    main()
