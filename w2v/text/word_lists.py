"""The lists that users keep in text files to steer how a corpus is prepared, or a query answered."""

import re

from w2v import report
from w2v.errors import Error
from w2v.streams import display_name, read_lines

_SEVERAL_WORDS = re.compile(r"\s|[^\W\d][,;，]\w")
_DICTIONARY_ENTRY = re.compile(r"(.+?)(?:[ \t]+(\d{1,15}))?(?:[ \t]+[a-z]+)?")


def read_stop_words(path: str) -> list[str]:
    """Return the words of a file that has one on each line. Lines with several match nothing, and get a warning."""
    lines = list(filter(None, map(str.strip, read_lines(path))))
    if several := list(filter(_SEVERAL_WORDS.search, lines)):
        report.warning(
            f"{len(several):,} of the lines in {display_name(path)}, such as {several[0][:60]!r}, hold several words "
            "and so drop none; put one word on each line"
        )
    return lines


def read_word_list(path: str) -> list[str]:
    """Return the words of a file that has one on each line, and refuse one that has none."""
    if not (words := list(filter(None, map(str.strip, read_lines(path))))):
        raise Error(f"{display_name(path)} holds no words; put one on each line")
    return words


def read_dictionary(path: str) -> dict[str, int]:
    """Return the words of jieba's user dictionary, with their frequency or 0. A line is `word [frequency] [tag]`."""
    entries = (_DICTIONARY_ENTRY.fullmatch(line.strip()) for line in read_lines(path))
    return {entry[1]: int(entry[2] or 0) for entry in entries if entry}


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
