"""Reading analogy questions."""

import re

from w2v.errors import Error
from w2v.formats.fields import PADDING, filled_lines, readings, without_comments
from w2v.streams import display_name
from w2v.vectors.evaluation import Section

_QUESTION_TITLES = re.compile(r"(?i)(word|w)?[ _]?[1a]\W+(word|w)?[ _]?[2b]\W+(word|w)?[ _]?[3c]\W+\w[\w ]*")


def read_questions(path: str) -> list[Section]:
    """Read analogy questions, which are lines of four words, in sections that start with a line `: name`."""
    sections: list[Section] = []
    for location, line in without_comments(filled_lines(path)):
        bare = line.strip(PADDING)
        question = next(readings(line, 4), None)
        if bare.startswith(":") and (len(bare.split()) == 2 or not question):
            sections.append(Section(bare[1:].strip(PADDING), []))
        elif not any(section.questions for section in sections) and _QUESTION_TITLES.fullmatch(bare):
            continue
        elif question:
            sections = sections or [Section("questions", [])]
            sections[-1].questions.append(question)
        else:
            raise Error(f"{location}: a question is four words, and a section is ': name', but this is {line[:80]!r}")
    if not any(section.questions for section in sections):
        raise Error(f"{display_name(path)} holds no questions; each is a line such as 'man king woman queen'")
    return sections
