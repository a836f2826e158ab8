"""Telling ARPA by its first bytes from the formats of other language-model tools, which w2v can only name."""

import json
import re
from collections.abc import Mapping
from typing import Any

from w2v.errors import Error
from w2v.streams import Input

_HEAD_BYTES = 1 << 16
"""Some tools write a comment before the data. It has to end within this many bytes."""
_DATA = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t]*\r?$")
_OWN_COMMENT = re.compile(rb"(?:\xef\xbb\xbf)?# w2v, (\d{1,9}) bytes of settings: (.*)")
_BUILT_FROM = "give the ARPA file that it was built from"
_COMPILE_LM = "convert it with compile-lm --text=yes"
_FOREIGN = {
    rb"mmap lm http": f"a binary model of KenLM, which cannot be turned back into text; {_BUILT_FROM}",
    rb"Trie Language Model|....Darpa Trigram LM": "a binary model of Sphinx; convert it with sphinx_lm_convert",
    rb"SRILM_BINARY_NGRAM": "a binary model of SRILM; convert it with ngram -lm FILE -order N -write-lm OUT",
    rb"Q?blmtI?\s": f"a binary model of IRSTLM; {_COMPILE_LM}",
    rb"\s*iARPA\s": f"IRSTLM's iARPA, whose numbers are not yet probabilities; {_COMPILE_LM}",
    rb"\s*qARPA\s": f"IRSTLM's qARPA, whose numbers are codes; {_BUILT_FROM}",
    rb"\xd6\xfd\xb2\x7e|\0B<ConstArpaLm>": f"a compiled model of Kaldi or OpenFst; {_BUILT_FROM}",
    rb".{0,4096}\\data\\\s+ngram 1=\d+\s+ngram 2~": "a binary model of HTK; convert it with LNorm -f text",
    rb"(\xff\xfe|\xfe\xff).{0,4096}\\\0d\0a\0t\0a\0\\": "an ARPA file in UTF-16; save it as UTF-8",
    rb"[^\n]{0,4096}\\data\\\r+ngram": "an ARPA file whose lines end in CR alone; convert it with tr '\\r' '\\n'",
}


def arpa_start(source: Input) -> int | None:
    """Return the offset after an ARPA file's `\\data\\`, or None for another file. Refuse another tool's model."""
    head = source.peek(_HEAD_BYTES)
    for signature, what in _FOREIGN.items():
        if re.match(signature, head, re.DOTALL):
            raise Error(f"{source.name} is {what}")
    if own := _OWN_COMMENT.match(head):
        head = source.peek(_HEAD_BYTES + int(own[1]))
    return data.end() if (data := _DATA.search(head)) else None


def settings_comment(settings: Mapping[str, Any]) -> bytes:
    """Return a line that keeps any settings above `\\data\\`, where KenLM and SRILM skip it as a comment."""
    text = json.dumps(dict(settings)).encode()
    return b"# w2v, %d bytes of settings: %s\n" % (len(text), text) if settings else b""


def commented_settings(head: bytes, name: str) -> dict[str, Any]:
    """Return the settings that `settings_comment` has put at the start of the file with this `name`."""
    try:
        return dict(json.loads(own[2])) if (own := _OWN_COMMENT.match(head)) else {}
    except (ValueError, TypeError):
        raise Error(f"{name}, line 1: the settings in this comment are damaged; copy the file again") from None
