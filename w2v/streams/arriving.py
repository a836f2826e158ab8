"""Reading lines for a command that answers each one, perhaps to a program that waits for the answer."""

from collections.abc import Iterator

from w2v.streams import signatures
from w2v.streams.files import Input, list_files, open_stored
from w2v.streams.text import require_text
from w2v.streams.unpacking import files_in
from w2v.system.files import can_seek, has_data


def arriving_lines(path: str) -> Iterator[Iterator[bytes]]:
    """Yield batches of whole lines as bytes, each in pieces. The caller answers one before it asks for the next.

    A file is one batch, and may be compressed. From a pipe, a batch ends where the next line has not arrived yet.
    Nothing is decoded, so only LF ends a line, and no byte can stop a long job.
    """
    for file in list_files([path]):
        with open_stored(file) as stored:
            head = stored.read_arrived()
            if can_seek(stored.file) or not signatures.may_be_lines(head):
                stored.unread(head)
                for source in files_in(stored):
                    require_text(source, "utf-8")
                    yield iter(source.read, b"")
                continue
            unfinished: list[bytes] = []
            while head:
                yield _until_a_pause(stored, head, unfinished)
                head = stored.read_arrived()
            yield iter(unfinished)


def _until_a_pause(source: Input, data: bytes, unfinished: list[bytes]) -> Iterator[bytes]:
    """Yield the whole lines of `data` and of what follows without a wait. The rest stays in `unfinished`."""
    while data:
        if cut := data.rfind(b"\n") + 1:
            yield b"".join([*unfinished, data[:cut]])
            unfinished.clear()
        unfinished.append(data[cut:])
        data = source.read_arrived() if has_data(source.file.fileno()) else b""
