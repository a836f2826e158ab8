"""`make demo`: train on a corpus and print some words' neighbours.

Without -corpus it uses the docstrings and comments of the running Python's standard library, which need no download.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

FOLDER = Path("build/demo")
LIBRARY_WORDS = ["socket", "directory", "integer", "thread", "windows", "three"]
GENERAL_WORDS = ["king", "paris", "music", "water", "three", "computer"]

_PROSE = re.compile(r'"""(.*?)"""|((?:^[ \t]*#[^\n]*\n)+)', re.S | re.M)


def library_prose() -> str:
    """A paragraph a line, without interactive examples, and without the tables of the codecs."""
    root, paragraphs = Path(sysconfig.get_path("stdlib")), {}
    for path in sorted(root.rglob("*.py")):
        if not {"site-packages", "dist-packages", "encodings"} & set(path.relative_to(root).parts):
            for docstring, comment in _PROSE.findall(path.read_text("utf-8", "replace")):
                for paragraph in re.split(r"\n[\s#]*\n", docstring or comment):
                    words = paragraph.replace("#", " ").split()
                    if ">>>" not in words and sum(map(str.isalpha, words)) > 0.6 * len(words):
                        paragraphs[" ".join(words)] = None
    return "\n".join(paragraphs) + "\n"


def w2v(*arguments: object) -> str:
    words = [str(argument) for argument in arguments]
    print("\n$ w2v", shlex.join(words), flush=True)
    done = subprocess.run([sys.executable, "-m", "w2v", *words], stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode not in (0, 3):
        sys.exit(done.returncode)
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-corpus")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    vectors = FOLDER / "vectors.vec"
    if options.corpus:
        w2v("train", options.corpus, "-output", vectors)
    else:
        (FOLDER / "prose.txt").write_text(library_prose(), "utf-8")
        w2v("tokenize", FOLDER / "prose.txt", "-output", FOLDER / "corpus.txt")
        w2v("train", FOLDER / "corpus.txt", "-output", vectors)
    for word in options.words or _words_to_show(vectors, GENERAL_WORDS if options.corpus else LIBRARY_WORDS):
        answer = json.loads(w2v("distance", vectors, "-top", 8, "-json", 1, "--", word))
        print("  ".join(f"{found['word']} {found['cosine']:.2f}" for found in answer["results"]))


def _words_to_show(vectors: Path, favourites: list[str]) -> list[str]:
    """The favourites that the corpus has, or else some of its frequent words."""
    with vectors.open(encoding="utf-8") as lines:
        known = [line.partition(" ")[0] for line in lines][2:]
    frequent = known[:1000]
    return [word for word in favourites if word in known] or frequent[:: len(frequent) // 5 + 1]


if __name__ == "__main__":
    main()
