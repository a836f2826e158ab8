"""One word's character n-grams and their hashes, exactly as fastText makes them (Bojanowski et al. 2017)."""

from w2v.corpus.blocks import SENTENCE_END

FNV_BASIS = 2166136261
FNV_PRIME = 16777619


def wrapped(word: str) -> str:
    """Return the word between the marks that tell a prefix or a suffix from the same letters elsewhere."""
    return "" if word == SENTENCE_END else f"<{word}>"


def ngrams(word: str, minn: int, maxn: int) -> list[str]:
    """Return a word's n-grams by start and then by length, with repeats. A mark alone is no n-gram."""
    text = wrapped(word)
    return [
        text[start : start + length]
        for start in range(len(text))
        for length in range(max(minn, 1), min(maxn, len(text) - start) + 1)
        if length > 1 or 0 < start < len(text) - 1
    ]


def ngram_hash(ngram: str) -> int:
    """Return the 32-bit FNV-1a hash, but with each byte sign-extended as in fastText, whose files depend on that."""
    hashed = FNV_BASIS
    for byte in memoryview(ngram.encode(errors="surrogateescape")).cast("b"):
        hashed = (hashed ^ byte) * FNV_PRIME & 0xFFFFFFFF
    return hashed
