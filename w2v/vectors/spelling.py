"""Known words that an unknown one may be a slip for."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

_LONGEST = 40


class Speller:
    """Looks up every spelling one slip away, which costs the same for any size of vocabulary."""

    def __init__(self, rows: Mapping[str, int]) -> None:
        self._rows = rows
        self._alphabet = [letter for letter, _ in Counter("".join(islice(rows, 5000))).most_common(80)]

    def near(self, word: str, count: int = 3) -> list[str]:
        """Other casings and compositions first, then edits that keep the first letter; among each, frequent words."""
        lower = word.lower()
        forms = {lower, word.upper(), word.title(), *(unicodedata.normalize(form, word) for form in ("NFKC", "NFD"))}
        edits = {*self._edits(word), *self._edits(lower)} if len(word) <= _LONGEST else set()
        known = [each for each in forms | edits if each in self._rows]
        return sorted(known, key=lambda each: (each not in forms, each[:1] != lower[:1], self._rows[each]))[:count]

    def _edits(self, word: str) -> Iterator[str]:
        for cut in range(len(word) + 1):
            left, right = word[:cut], word[cut:]
            yield left + right[1:]
            yield left + right[1:2] + right[:1] + right[2:]
            for letter in self._alphabet:
                yield left + letter + right
                yield left + letter + right[1:]
