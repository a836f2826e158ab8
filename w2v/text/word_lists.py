"""The lists that users keep in text files to steer how a corpus is prepared, or a query answered."""

import ast
import re

from w2v.errors import Error
from w2v.streams import display_name, read_lines

_BETWEEN_ITEMS = re.compile(r"[;，；、\t]|(?<!\d),|,(?!\d)")
_SEVERAL_WORDS = re.compile(r"\w\W*\s\W*\w")
_WORD_AND_COUNT = re.compile(r"[^\d,;\t]+[,;\t] ?\d+")
_PRINTED_LIST = re.compile(r"""\s*[\[{]\s*["'].+["']""")
_DICTIONARY_ENTRY = re.compile(
    r"(?P<word>.+?)(?:[ \t,;，]+(?P<frequency>\d{1,15})(?:\.0+)?(?:[ \t,;，]+[A-Za-z]+)?|[ \t,;，]+[a-z]+)?[\t,;]*"
)


def read_stop_words(path: str) -> list[str]:
    """Return the words of a file that has one on each line, or several between commas, semicolons or tabs.

    Published lists are also arrays of JSON, and Python prints its own in nearly the same way.
    """
    lines, words = list(map(str.strip, read_lines(path))), []
    if _PRINTED_LIST.match(text := "\n".join(lines).strip()):
        lines = _printed_words(text, path)
    for number, line in enumerate(lines, 1):
        items = [item.strip().strip('"') or item.strip() for item in _BETWEEN_ITEMS.split(line)]
        if line.startswith("# "):
            continue
        if any(map(_SEVERAL_WORDS.search, items)) or _WORD_AND_COUNT.fullmatch(line):
            raise Error(
                f"{display_name(path)}, line {number}: a stop word is one word, not {line[:60]!r}; "
                "put one on each line, or commas between them"
            )
        words += list(filter(None, items)) or ([line] if line else [])
    return words


def _printed_words(text: str, path: str) -> list[str]:
    try:
        words = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        words = None
    if not isinstance(words, list | set) or not all(isinstance(word, str) for word in words):
        raise Error(f"{display_name(path)} is not one whole list of words; put one word on each line")
    return words if isinstance(words, list) else sorted(words)


def read_word_list(path: str) -> list[str]:
    """Return the words of a file that has one on each line, and refuse one that has none."""
    if not (words := list(filter(None, map(str.strip, read_lines(path))))):
        raise Error(f"{display_name(path)} holds no words; put one on each line")
    return words


def read_dictionary(path: str) -> dict[str, int]:
    """Return the words of jieba's user dictionary, with their frequency or 0.

    A line is `word [frequency] [tag]`, between spaces, or between a spreadsheet's tabs, commas or semicolons.
    """
    words = {}
    for number, line in enumerate(read_lines(path), 1):
        if entry := _DICTIONARY_ENTRY.fullmatch(line.replace('"', "").strip().strip(",;")):
            if re.search(r"[;；，、|\t]|(?<!\d),", entry["word"]):
                raise Error(
                    f"{display_name(path)}, line {number}: expected one word, and perhaps its frequency and its tag, "
                    f"not {line[:60]!r}"
                )
            words[entry["word"]] = int(entry["frequency"] or 0)
    return words


def read_phrases(path: str) -> list[tuple[str, str]]:
    """Return the pairs of words that `phrase -save-phrases` wrote."""
    pairs = []
    for number, line in enumerate(read_lines(path), 1):
        if len(words := line.split()) == 2:
            pairs.append((words[0], words[1]))
        elif words:
            raise Error(
                f"{display_name(path)}, line {number}: expected two words, as -save-phrases writes them, "
                f"not {line[:60]!r}"
            )
    return pairs
