"""The memory of worker processes that use one classifier: `python -m scripts.bench.sharing MODEL TEXT`, on Linux.

It adds up the workers' proportional set sizes (PSS), in which a page that N processes share counts 1/N for each.
"""

import argparse
import multiprocessing
import os
import re
import time
from pathlib import Path

import w2v.fasttext as fasttext


def work(path, mmap, lines, barrier, results):
    model = fasttext.load_model(path, mmap=mmap)
    model.predict(lines[0])
    start = time.process_time()
    for line in lines:
        model.predict(line)
    seconds = time.process_time() - start
    barrier.wait()
    fields = Path("/proc/self/smaps_rollup").read_text().split()
    mappings = re.findall(
        rf"(?ms) {re.escape(os.path.realpath(path))}$.*?^Pss: +(\d+)", Path("/proc/self/smaps").read_text()
    )
    results.put((int(fields[fields.index("Pss:") + 1]) * 1024, sum(map(int, mappings)) * 1024, seconds))
    barrier.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text", type=Path)
    parser.add_argument("--workers", type=int, default=8)
    options = parser.parse_args()
    lines, context = options.text.read_text("utf-8").splitlines(), multiprocessing.get_context("spawn")
    for mmap in (True, False):
        barrier, results = context.Barrier(options.workers), context.Queue()
        for _ in range(options.workers):
            context.Process(target=work, args=(options.model, mmap, lines, barrier, results)).start()
        memory, mapped, seconds = map(sum, zip(*(results.get() for _ in range(options.workers)), strict=True))
        per_line = 1e6 * seconds / options.workers / len(lines)
        print(
            f"mmap={mmap}: {memory / 1e6:,.0f} MB, {mapped / 1e6:,.0f} of them the file, {per_line:.1f} µs a line",
            flush=True,
        )


if __name__ == "__main__":
    main()
