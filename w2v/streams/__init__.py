"""Reading any input, be it a file, a folder or a pipe, and be it plain, compressed or an archive.

`files` opens the stored bytes, `unpacking` removes compression and archives, and `text` decodes what is left.
`tables` reads cells from that text, and from Parquet.
"""

from w2v.streams.files import BLOCK_BYTES, Input, display_name, list_files, open_stored, waiting_reader
from w2v.streams.text import Undecodable, read_lines, read_text, utf8_only
from w2v.streams.unpacking import is_plain, open_files, open_input

__all__ = [
    "BLOCK_BYTES", "Input", "Undecodable", "display_name", "is_plain", "list_files", "open_files", "open_input",
    "open_stored", "read_lines", "read_text", "utf8_only", "waiting_reader",
]  # fmt: skip
