"""The lists that users keep in text files to steer how a corpus is prepared."""

import re

from w2v import report
from w2v.streams import display_name, read_lines

_SEVERAL_WORDS = re.compile(r"\s|[^\W\d][,;，]\w")


def read_stop_words(path: str) -> list[str]:
    """Return the words of a file that has one on each line. Lines with several match nothing, and get a warning."""
    lines = list(filter(None, map(str.strip, read_lines(path))))
    if several := list(filter(_SEVERAL_WORDS.search, lines)):
        report.warning(
            f"{len(several):,} of the lines in {display_name(path)}, such as {several[0][:60]!r}, hold several words "
            "and so drop none; put one word on each line"
        )
    return lines
