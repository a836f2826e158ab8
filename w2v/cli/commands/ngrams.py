"""`w2v ngrams`."""

from w2v import report
from w2v.cli.arguments import as_word, required
from w2v.cli.command import command
from w2v.errors import Error
from w2v.settings.queries import NgramListing


@command(NgramListing, "WORD...", "w2v ngrams hello -minn 2 -maxn 4")
def ngrams(settings: NgramListing, arguments: list[str]) -> int:
    """List the character n-grams of words, one a line, in fastText's order.

    With -from, each is followed by its row in that model, which is zeros if training never touched it.
    """
    words = [as_word(word) for word in required(arguments, "WORD", optional=None)]

    import numpy as np

    from w2v.cli.answering import SOME_UNKNOWN, printing
    from w2v.corpus import ngrams as rule
    from w2v.corpus.blocks import LONGEST_WORD_BYTES
    from w2v.formats.loading import read_vector_file
    from w2v.formats.model import is_overlong, model_of
    from w2v.vectors.embeddings import shortened

    with printing(settings.output, [settings.from_] if settings.from_ else []) as printer:
        model = model_of(read_vector_file(settings.from_, settings).embeddings) if settings.from_ else None
        if model and not model.has_subwords:
            raise Error(f"{settings.from_} has no subwords; train with -maxn above 0 and -save-model")
        for word in words:
            if overlong := is_overlong(word):
                report.warning(f"'{shortened(word)}' has no n-grams, since it is over {LONGEST_WORD_BYTES:,} bytes")
            found, rows = [] if overlong else rule.ngrams(word, settings.minn, settings.maxn), {}
            if model:
                pairs, zeros = model.ngram_vectors(word), np.zeros(model.vectors.shape[1])
                found = [ngram for ngram, _ in pairs]
                rows = {"vectors": [(zeros if row is None else row).tolist() for _, row in pairs]}
            if settings.json:
                printer.json(word=word, ngrams=found, **rows)
            else:
                values = rows.get("vectors", [[]] * len(found))
                printer.lines(
                    ngram + "".join(f" {value:.6f}" for value in row) for ngram, row in zip(found, values, strict=True)
                )
    return SOME_UNKNOWN if any(map(is_overlong, words)) else 0
