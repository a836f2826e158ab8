"""Texts whose labels are known, and records of them."""

import json

from tests.corpora import planted_groups

SENTENCES, GROUP_OF = planted_groups(groups=4, lines=600)
LABELS = ["plain", "=cmd()", 'a,"b"', "-1"]
PLAIN, FORMULA, QUOTED, NUMBER = (
    next(" ".join(line) for line in SENTENCES if GROUP_OF[line[0]] == group) for group in range(4)
)


def records(count, first=0):
    """JSON Lines in which the even ids are `plain`."""
    ids = range(first, first + count)
    return "".join(json.dumps({"id": at, "text": NUMBER if at % 2 else PLAIN}) + "\n" for at in ids).encode()


def parsed(lines):
    return [json.loads(line) for line in lines.splitlines()]
