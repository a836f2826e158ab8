"""Printing hit rates and attention weights, as text or as JSON."""

from w2v import report
from w2v.cli.answering import SOME_UNKNOWN, Printer, printing, query_batches
from w2v.cli.queries import Ranking
from w2v.formats.loading import read_model
from w2v.model import Model
from w2v.models.word2vec.recommending import Hits, Recommender, attention_weights
from w2v.settings.queries import Answering
from w2v.vectors.word_vectors import WordVectors, shortened


def ranking(model: Model, vectors: WordVectors) -> Ranking:
    """Return what lists the words that `model` predicts beside those of each query."""
    recommender = Recommender(model, vectors)
    return lambda queries, top, among: recommender.recommend([query.words for query in queries], top, among)


def print_attention(settings: Answering, path: str, arguments: list[str]) -> int:
    """Print the weights in the sentence of `arguments`, or in each line on stdin, and return the exit status."""
    status = 0
    with printing(settings.output, [path]) as printer:
        model = read_model(path, settings)
        vectors = model.word_vectors()
        attention_weights(model, vectors, [])  # A model without attention is refused before any line is awaited.
        batches = query_batches(arguments, vectors, printer, "", tokenizer=model.tokenizer)
        for words in (words for batch in batches for words in batch):
            if unknown := [word for word in words if word not in vectors]:
                report.warning(f"unknown words are left out, such as '{shortened(unknown[0])}'")
                status = SOME_UNKNOWN
            found = [
                {"word": words[center], "context": words[at], "offset": at - center, "weight": round(weight, 6)}
                for center, context, weights in attention_weights(model, vectors, words)
                for at, weight in zip(context, weights, strict=True)
            ]
            if settings.json:
                printer.json(sentence=" ".join(words), weights=found)
            else:
                printer.fields(map(str, each.values()) for each in found)
    return status


def print_hits(printer: Printer, found: Hits, top: int, as_json: bool) -> None:
    """Print how well the recommendations did, beside the baselines."""
    if as_json:
        printer.json(**found._asdict())
    else:
        printer.lines([f"Hit rate at {top}: {found.hit_rate:.4f}", f"Mean reciprocal rank: {found.mrr:.4f}"])
        printer.lines([f"Hit rate of the most frequent words: {found.popular:.4f}"])
        if found.neighbours is not None:
            printer.lines([f"Hit rate of item-kNN by cosine: {found.neighbours:.4f}"])
        printer.lines([f"Lines seen / total: {found.seen} {found.total}   {100 * found.seen / found.total:.2f} %"])
