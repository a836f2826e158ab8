"""Refusing Chinese or Japanese that has not been split into words."""

import re

import numpy as np

from w2v.corpus.table import WordTable
from w2v.errors import Error
from w2v.settings.corpus import Columns

_HAN_OR_KANA = "[\u3040-\u30ff\u3400-\u9fff]"
_CLAUSE_END = f"{_HAN_OR_KANA}[。，！？；,]"
_SAMPLED_TOKENS = 1000
_LONGEST_MEAN_WORD = 4
"""Segmented text has about two characters in a word, and a clause has ten or more."""


def require_segmented(table: WordTable, settings: Columns) -> None:
    """Refuse a text whose counted tokens are whole clauses, unless `-as-text 1` says that this is meant.

    Names of products and titles are long too. But they hold no punctuation that ends a clause, and they recur.
    """
    ends = np.cumsum(table.counts[1:])
    if settings.as_text or settings.cells_are_words or not ends.any():
        return
    ids = 1 + np.searchsorted(ends, np.linspace(1, ends[-1], _SAMPLED_TOKENS))
    tokens = table.words(ids)
    lengths = np.array([0 if token.isascii() else len(re.findall(_HAN_OR_KANA, token)) for token in tokens])
    if lengths.sum() <= max(sum(map(len, tokens)) / 4, _LONGEST_MEAN_WORD * np.count_nonzero(lengths)):
        return
    long = np.flatnonzero(lengths > _LONGEST_MEAN_WORD)
    is_punctuated = np.array([bool(re.search(_CLAUSE_END, tokens[index])) for index in long])
    if is_punctuated.mean() > 0.5 or np.mean(table.counts[ids[long]] == 1) > 0.8:
        trainer_s = ", or here with -tokenize 1 -language zh" if hasattr(settings, "tokenize") else ""
        raise Error(
            f"the text is Chinese or Japanese without spaces, so a clause such as {tokens[long[0]][:20]!r} would be "
            f"one word; segment Chinese with w2v tokenize -language zh{trainer_s}, or else pass -as-text 1"
        )
