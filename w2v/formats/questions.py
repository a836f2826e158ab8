"""Reading analogy questions."""

import re

from w2v.errors import Error
from w2v.streams import display_name
from w2v.streams.tables.rows import PADDING, read_rows
from w2v.vectors.evaluation import Section

_QUESTION_TITLES = re.compile(r"(?i)(word|w)?[ _]?[1a]\W+(word|w)?[ _]?[2b]\W+(word|w)?[ _]?[3c]\W+\w[\w ]*")


def read_questions(path: str) -> list[Section]:
    """Read analogy questions, which are lines of four words, in sections that start with a line `: name`."""
    sections: list[Section] = []
    for row in read_rows(path, 4):
        bare, words = row.text.strip(PADDING), list(filter(None, row.cells))
        question = words if len(words) == 4 else None
        if row.is_comment:
            continue
        if bare.startswith(":") and (len(bare.split()) == 2 or not question):
            sections.append(Section(bare[1:].strip(PADDING), []))
        elif not any(section.questions for section in sections) and _QUESTION_TITLES.fullmatch(bare):
            continue
        elif question:
            sections = sections or [Section("questions", [])]
            sections[-1].questions.append(question)
        else:
            raise Error(
                f"{row.place}: a question is four words, and a section is ': name', but this is {row.text[:80]!r}"
            )
    if not any(section.questions for section in sections):
        raise Error(f"{display_name(path)} holds no questions; each is a line such as 'man king woman queen'")
    return sections
