"""`w2v lm` and `w2v perplexity` beside KenLM: `python -m scripts.bench.language CORPUS [-lmplz PROGRAM] [-order N]`.

Both estimate with 2 GB of memory. Each then scores the corpus by w2v's ARPA file, which needs the module `kenlm`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from scripts.bench.measure import W2V, print_header, print_row, run

KENLM = """import kenlm, sys, time
model, start, lines = kenlm.Model(sys.argv[1]), time.perf_counter(), open(sys.argv[2]).readlines()
log10 = sum(map(model.score, lines))
print(f"log10 {log10:.0f}, after {time.perf_counter() - start:.1f} s of scoring")"""
OURS = """import numpy, sys, time, w2v
model, start, lines = w2v.LanguageModel(sys.argv[1]), time.perf_counter(), open(sys.argv[2]).readlines()
log10 = -numpy.nansum(numpy.log10(model.perplexities(lines)) * [len(line.split()) + 1 for line in lines])
print(f"log10 {log10:.0f}, after {time.perf_counter() - start:.1f} s of scoring")"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-lmplz")
    parser.add_argument("-order", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arpa, printed, corpus = Path(folder, "model.arpa"), Path(folder, "printed"), options.corpus
        lmplz = [options.lmplz, "-o", options.order, "-S", "2G", "-T", folder, "--text", corpus, "--arpa", arpa]
        jobs = {
            **({"lmplz": lmplz} if options.lmplz else {}),
            "w2v lm": [*W2V, "lm", corpus, "-order", options.order, "-memory", 2, "-output", arpa],
            "Load and score, w2v": [sys.executable, "-c", OURS, arpa, corpus],
            "Load and score, KenLM": [sys.executable, "-c", KENLM, arpa, corpus],
        }
        print_header("Job", "Seconds", "Peak MB", "Result")
        for name, command in jobs.items():
            cost = run(command, stdout=printed)
            print_row(name, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", printed.read_text().strip())


if __name__ == "__main__":
    main()
