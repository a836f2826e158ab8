"""How `-memory` is shared out."""

from typing import NamedTuple

from w2v.settings.counts import CountSettings
from w2v.system import machine

_BYTES_PER_TOKEN = 8
_BYTES_PER_THREAD = 40_000_000
"""What a band takes while it is counted, merged and weighted, at half a million pairs."""
_SHORTEST_SEGMENT, _LONGEST_SEGMENT = 1 << 12, 1 << 30


class Budget(NamedTuple):
    segment: int
    """Tokens that are counted at once."""
    kept_bytes: int
    """Bytes of finished results that stay in memory."""
    threads: int
    folder: str | None
    """Where the rest goes."""

    @classmethod
    def of(cls, settings: CountSettings) -> "Budget":
        """A third each for the text being counted, the threads' bands, and the results."""
        third = int(min(settings.memory * 1e9, machine.memory_bytes() / 2)) // 3
        segment = min(max(third // _BYTES_PER_TOKEN, _SHORTEST_SEGMENT), _LONGEST_SEGMENT)
        return cls(segment, third, min(max(third // _BYTES_PER_THREAD, 1), settings.workers), settings.temp_dir)
