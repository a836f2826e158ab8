"""Flags for fastText's character n-grams."""

from dataclasses import dataclass

from w2v.errors import UsageError
from w2v.settings.flags import Settings, integer, text
from w2v.settings.queries import Answering


@dataclass(frozen=True, kw_only=True)
class Ngrams(Settings):
    minn: int = integer(3, "Characters in the shortest n-gram. Chinese wants 1.", 0, 1000)
    maxn: int = integer(0, "Characters in the longest n-gram. Above 0 turns on fastText's subwords.", 0, 1000)

    def check_lengths(self) -> None:
        if 0 < self.maxn < self.minn:
            raise UsageError(f"-minn {self.minn} is above -maxn {self.maxn}, which leaves no n-gram; lower -minn")


@dataclass(frozen=True, kw_only=True)
class Subwords(Ngrams):
    bucket: int = integer(2_000_000, "Hash buckets that the n-grams share.", 0, 2**31 - 1)

    def check_lengths(self) -> None:
        super().check_lengths()
        if self.maxn and not self.bucket:
            raise UsageError("-bucket 0 leaves no room for n-grams; raise it, or turn subwords off with -maxn 0")


@dataclass(frozen=True, kw_only=True)
class NgramListing(Ngrams, Answering):
    maxn: int = integer(6, "Characters in the longest n-gram.", 1, 1000)
    from_: str | None = text(None, "Take -minn and -maxn from this model, and print each n-gram's row.", "MODEL")

    def check(self) -> None:
        super().check()
        self.check_lengths()
        self.refuse_idle(bool(self.from_), "with -from, whose model has its own", "minn", "maxn")
        self.refuse_idle(not self.from_, "without -from", "encoding", "encoding_errors")
