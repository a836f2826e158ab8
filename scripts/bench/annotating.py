"""`w2v annotate` beside a Python loop over fastText: `python -m scripts.bench.annotating MODEL TEXT`.

It makes 100 MB of documents from the lines of TEXT, which is repeated if need be, in eight .jsonl.gz files. The loop
has a process for each core, and writes the same records. Each `--peer` is a Python with fasttext or underthesea_core.
"""

import argparse
import gzip
import json
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from scripts.bench.measure import W2V, median, print_header, print_row, run

FILES, DOCUMENT_BYTES = 8, 2000
LOOP = """
import gzip, json, multiprocessing, os, sys
try:
    from isal import igzip as gzip
except ImportError:
    pass
try:
    import fasttext
    load, predict = fasttext.load_model, lambda model, text: model.f.predict(text + "\\n", 1, 0.0, "strict")[0][::-1]
except ImportError:
    from underthesea_core import FastText
    load, predict = FastText.load, lambda model, text: model.predict(text, 1)[0]

def annotate(name):
    with gzip.open(f"{source}/{name}", "rt") as lines, gzip.open(f"{target}/{name}", "wt", compresslevel=1) as out:
        for line in lines:
            record = json.loads(line)
            label, score = predict(model, record["text"].replace("\\n", " "))
            record["lang"], record["lang_score"] = label.removeprefix("__label__"), score
            out.write(json.dumps(record, ensure_ascii=False) + "\\n")

model, source, target = load(sys.argv[1]), *sys.argv[2:]
os.mkdir(target)
with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
    pool.map(annotate, sorted(os.listdir(source)), 1)
"""


def write_documents(text: Path, folder: Path, size: int) -> None:
    """Write about `size` bytes of text as documents of whole lines."""
    lines, number = cycle(text.read_text("utf-8").splitlines()), 0
    folder.mkdir()
    for file in range(FILES):
        with gzip.open(folder / f"{file}.jsonl.gz", "wt", 1, "utf-8") as out:
            written = 0
            while written < size // FILES:
                document, number = b"", number + 1
                while len(document) < DOCUMENT_BYTES:
                    document += next(lines).encode() + b"\n"
                record = {"id": number, "text": document.decode(), "meta": {"file": file, "bytes": len(document)}}
                out.write(json.dumps(record, ensure_ascii=False) + "\n")
                written += len(document)


def labels(folder: Path) -> list[str]:
    return [json.loads(line)["lang"] for file in sorted(folder.glob("*.gz")) for line in gzip.open(file)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("text", type=Path)
    parser.add_argument("--peer", action="append")
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_documents(options.text, source := Path(scratch, "in"), options.megabytes * 1_000_000)
        commands = {"w2v": [*W2V, "annotate", source, "-model", f"lang={options.model}", "-output"]}
        commands |= {peer: [peer, "-c", LOOP, options.model, source] for peer in options.peer or [sys.executable]}
        run([*W2V, "annotate", source / "0.jsonl.gz", "-model", f"lang={options.model}"])  # This compiles the kernel.
        print_header("Program", "Seconds", "Peak MB of a process", "Documents", "With w2v's label")
        ours: list[str] = []
        for number, (name, command) in enumerate(commands.items()):
            cost = median([run([*command, Path(scratch, f"{number}-{each}")]) for each in range(options.runs)])
            found = labels(Path(scratch, f"{number}-0"))
            ours = ours or found
            same = sum(one == other for one, other in zip(found, ours, strict=True))
            print_row(name, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", f"{len(found):,}", f"{same:,}")


if __name__ == "__main__":
    main()
