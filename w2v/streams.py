"""Opening any input, be it plain, compressed or an archive, and decoding it as text."""

import bz2
import codecs
import io
import lzma
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO, Any, cast

from xopen import xopen

from w2v import archives, signatures
from w2v.archives import Member
from w2v.errors import Error, reason
from w2v.settings.general import Decoding
from w2v.system.files import wait_for_data

BLOCK_BYTES = 1 << 20
TEXT_BYTES = 1 << 16
"""Text is decoded in pieces that stay in the CPU's cache, and where one wide character widens only its own."""
LONGEST_LINE = 1_000_000
"""The most characters on a line of a file that is read by lines. A corpus has no such limit."""
_MOST_LAYERS = 10  # Of compression and archives around one file. An archive can be made to hold itself.
_MOST_PIPED_ZIP_BYTES = 1 << 27
_LOOKAHEAD_BYTES = 1 << 24
_MOST_LISTED_FILES = 10


class Undecodable(Error):
    def __init__(
        self,
        place: str,
        encoding: str,
        remedy: str = "name its encoding with -encoding, or pass -encoding-errors replace",
    ) -> None:
        self.place = place
        super().__init__(f"{place}: the text is not valid {encoding}; {remedy}")


@contextmanager
def utf8_only(remedy: str = "convert it, as with iconv -t utf-8") -> Iterator[None]:
    """Around reading a file that `-encoding` does not apply to."""
    try:
        yield
    except Undecodable as error:
        raise Error(f"{error.place}: this file must be UTF-8; {remedy}") from None


def display_name(path: str) -> str:
    return "stdin" if path == "-" else path


def list_files(paths: Sequence[str]) -> list[str]:
    """`paths` with each folder replaced by its files: recursively, in byte order, without hidden ones."""
    return [file for path in paths for file in _files_under(path, ())]


def _files_under(path: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    try:
        if path == "-":
            yield path
        elif not os.path.isdir(path):
            os.stat(path)
            yield path
        elif (real := os.path.realpath(path)) not in ancestors:  # A link may lead back up the tree.
            for name in sorted(os.listdir(path), key=os.fsencode):
                if not archives.is_hidden(name):
                    yield from _files_under(os.path.join(path, name), (*ancestors, real))
    except OSError as error:
        raise Error(f"cannot read {path}: {reason(error)}") from None


class _WaitingReader(io.RawIOBase):
    """A descriptor that waits for data even if it is non-blocking. Its mode is shared with the parent, so it stays."""

    def __init__(self, descriptor: int) -> None:
        self._file = io.FileIO(descriptor, closefd=False)

    def readinto(self, buffer: Any) -> int:
        while (count := self._file.readinto(buffer)) is None:
            wait_for_data(self._file.fileno())
        return count

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()


def waiting_reader(descriptor: int) -> io.BufferedReader:
    """A reader of a descriptor such as stdin's, which never takes a pause in the data for its end."""
    return io.BufferedReader(_WaitingReader(descriptor))


class Input:
    """The bytes of one file, with every failure turned into an `Error` that names it.

    `read` gives some bytes for each call, and none at the end. `container` is the input that it unpacks, if any.
    """

    def __init__(
        self, name: str, file: io.BufferedReader, read: Callable[[int], bytes], container: "Input | None" = None
    ) -> None:
        self.name = name
        self.file = file
        """The file as it is stored, which can be mapped if it is regular and not `compressed`."""
        self.container = container
        self.compressed = container is not None
        """Whether the bytes differ from those of `file`, as they also do in an archive."""
        self.layers: int = container.layers + 1 if container else 0
        self._read = read
        self._ahead = bytearray()
        self._ended = False

    def read(self, size: int = BLOCK_BYTES) -> bytes:
        """The next `size` bytes, or fewer at the end."""
        if not self._ahead:
            if len(data := self._read_some(size)) == size:
                return data
            self._ahead += data
        data = self.peek(size)
        del self._ahead[:size]
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def peek(self, size: int) -> bytes:
        """What `read` will return next, however few bytes each write to a pipe brings."""
        while len(self._ahead) < size and not self._ended:
            self._ahead += self._read_some(size - len(self._ahead))
        return bytes(memoryview(self._ahead)[:size])

    def seek(self, offset: int) -> None:
        """Go to an offset in a regular file that is not `compressed`."""
        self.file.seek(offset)
        self._ahead.clear()
        self._ended = False

    def look_for_damage(self) -> None:
        """Read on for a while, since damage often shows as bad text before a checksum tells the true cause."""
        if self.container:
            self.read(_LOOKAHEAD_BYTES)
            self.container.look_for_damage()

    def _read_some(self, size: int) -> bytes:
        try:
            data = b"" if self._ended else self._read(size)
        except Error:
            raise
        except Exception as error:  # Each decompressor has exceptions of its own.
            if self.compressed:
                raise archives.damaged(self.name, error) from None
            raise Error(f"cannot read {self.name}: {reason(error)}") from None
        self._ended = not data
        return data


@contextmanager
def open_stored(path: str) -> Iterator[Input]:
    """Open a file, a FIFO or `-` for its bytes as they are stored."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-"))
            if not file.seekable():
                file = stack.enter_context(waiting_reader(file.fileno()))
        except OSError as error:
            raise Error(f"cannot read {display_name(path)}: {reason(error)}") from None
        yield Input(display_name(path), file, file.read1)


def is_plain(source: Input) -> bool:
    """Whether an input is neither compressed nor an archive."""
    head = source.peek(signatures.HEAD_BYTES)
    return not (signatures.compression(head) or archives.TAR.match(head) or archives.ZIP.match(head))


def open_files(path: str) -> Iterator[Input]:
    """The decompressed file at `path`, or each file of an archive. Each can be read until the next is asked for."""
    with open_stored(path) as stored:
        yield from _files_in(stored)


def _files_in(source: Input) -> Iterator[Input]:
    source, members = _unpack(source)
    if members is None:
        yield source
    for member in members or ():
        yield from _files_in(_open_member(source, member))


@contextmanager
def open_input(path: str) -> Iterator[Input]:
    """Open one decompressed file: that at `path`, or the only one in an archive."""
    with open_stored(path) as stored, _only_file_in(stored) as source:
        yield source


@contextmanager
def _only_file_in(source: Input) -> Iterator[Input]:
    source, members = _unpack(source)
    if members is None:
        yield source
        return
    others = iter(members)
    if not (first := next(others, None)):
        raise Error(f"{source.name} is an archive that holds no file, or only hidden ones")

    def refuse_others() -> None:
        if names := [member.name for member in islice(others, _MOST_LISTED_FILES)]:
            listed = ", ".join([first.name, *names, *(["..."] if next(others, None) else [])])
            raise Error(f"{source.name} holds several files ({listed}); unpack the one that you want") from None

    # A tar has no index, so the files after a long one are seen only when that has been read.
    file = _open_member(source, first)
    if isinstance(members, list) or len(file.peek(_LOOKAHEAD_BYTES)) < _LOOKAHEAD_BYTES:
        refuse_others()
    try:
        with _only_file_in(file) as only:
            yield only
    except Error:
        refuse_others()
        raise
    refuse_others()


def _unpack(source: Input) -> tuple[Input, Iterable[Member] | None]:
    """`source` decompressed, and its members if it is an archive. The content decides, and never the name."""
    if source.layers > _MOST_LAYERS:
        raise Error(f"{source.name} lies in over {_MOST_LAYERS} layers of archives and compression; unpack it first")
    head = source.peek(signatures.HEAD_BYTES)
    if archives.TAR.match(head):
        return source, archives.tar_members(source.name, cast(IO[bytes], source))
    if archives.ZIP.match(head):
        return source, archives.zip_members(source.name, _seekable(source))
    if compression := signatures.compression(head):
        return _unpack(Input(source.name, source.file, _decompressing(source, compression), source))
    if what := signatures.foreign_format(head):
        raise Error(f"{source.name} is {what}")
    return source, None


def _open_member(archive: Input, member: Member) -> Input:
    with archives.reporting_damage(archive.name):
        return Input(f"{archive.name}/{member.name}", archive.file, member.open().read, archive)


def _seekable(source: Input) -> IO[bytes]:
    """A zip archive as a file to seek in, since its index is at its end. One in a stream is held in memory."""
    if not source.compressed and source.file.seekable():
        return source.file
    content = io.BytesIO()
    while content.write(source.read()):
        if content.tell() > _MOST_PIPED_ZIP_BYTES:
            raise Error(
                f"{source.name} is a zip archive of over {_MOST_PIPED_ZIP_BYTES >> 20} MB, which cannot be read from "
                "a pipe or from inside another file; save it as a file of its own, and name that"
            )
    return content


def _decompressing(source: Input, compression: str) -> Callable[[int], bytes]:
    """A function that reads the decompressed bytes of `source`."""
    if compression in ("gz", "zst"):
        return xopen(cast(IO[bytes], source), "rb", threads=0, format=compression).read
    blocks = filter(None, _streams(source, bz2.BZ2Decompressor if compression == "bz2" else lzma.LZMADecompressor))
    return lambda size: next(blocks, b"")


def _streams(source: Input, new: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]) -> Iterator[bytes]:
    """Decompress streams in a row, with the NULs that may pad each.

    `BZ2File` and `LZMAFile` take padding, or a later stream that is damaged, for trailing junk and end in silence.
    """
    data = b""
    while data := data or source.read(TEXT_BYTES):
        if data := data.lstrip(b"\0"):
            decompressor = new()
            yield decompressor.decompress(data, TEXT_BYTES)
            while not decompressor.eof:
                data = source.read(TEXT_BYTES) if decompressor.needs_input else b""
                if decompressor.needs_input and not data:
                    raise EOFError("it ends inside a compressed stream")
                yield decompressor.decompress(data, TEXT_BYTES)
            data = decompressor.unused_data


def read_text(source: Input, decoding: Decoding, span: range | None = None) -> Iterator[str]:
    """A file's text in pieces of any length, with CRLF and CR turned into LF. Byte-order marks are kept.

    `span` limits it to some whole lines of a plain file, as offsets of bytes.
    """
    _require_text(source, decoding.encoding)
    decoder = codecs.getincrementaldecoder(decoding.encoding)(decoding.encoding_errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line, left = 1, len(span) if span else sys.maxsize
    if span:
        source.seek(span.start)
    while True:
        data, state = source.read(min(TEXT_BYTES, left)), decoder.getstate()
        left -= len(data)
        try:
            piece = newlines.decode(decoder.decode(data, final=not data), final=not data)
        except UnicodeError as error:
            decoder.setstate(state)
            line += newlines.decode(_text_before(error, data, decoder), final=True).count("\n")
            if span and span.start:
                source.seek(0)
                line += sum(earlier.count("\n") for earlier in read_text(source, decoding, range(span.start)))
            source.look_for_damage()
            raise _undecodable(f"{source.name}, line {line}", data, decoding.encoding) from None
        line += piece.count("\n")
        if piece:
            yield piece
        if not data:
            return


def _require_text(source: Input, encoding: str) -> None:
    """Refuse a file whose first bytes show that it is not text in `encoding`, even if its errors would be replaced."""
    head = source.peek(signatures.HEAD_BYTES)
    if signatures.is_wide(encoding):
        return
    if what := signatures.model_format(head):
        raise Error(f"{source.name} is {what}, and text is expected here; check the order of the arguments")
    if marked := signatures.marked_encoding(head):
        raise Undecodable(f"{source.name}, line 1", encoding, f"it is {marked.upper()}, so pass -encoding {marked}")


def _undecodable(place: str, data: bytes, encoding: str) -> Error:
    if not signatures.is_wide(encoding) and signatures.looks_binary(data):
        return Error(
            f"{place}: this is binary data, not text; leave the file out, or if it is UTF-16, save it as UTF-8"
        )
    return Undecodable(place, encoding)


def _text_before(error: UnicodeError, data: bytes, decoder: codecs.IncrementalDecoder) -> str:
    """What `data` holds up to the bytes that did not decode."""
    undecoded = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else len(data)
    return decoder.decode(data[: max(0, len(data) - undecoded)])


def read_lines(path: str, keep_marks: bool = False) -> Iterator[str]:
    """The lines of a UTF-8 file of short lines, without their ends, and without byte-order marks unless asked."""
    rest, number = "", 1
    with utf8_only(), open_input(path) as source:
        for piece in read_text(source, Decoding()):
            lines = (rest + (piece if keep_marks else piece.replace("\ufeff", ""))).split("\n")
            if len(lines[0]) > LONGEST_LINE:
                raise Error(
                    f"{source.name}, line {number} has over {LONGEST_LINE:,} characters, and short lines are expected "
                    "here; check that it is the right file"
                )
            rest = lines.pop()
            number += len(lines)
            yield from lines
    if rest:
        yield rest
