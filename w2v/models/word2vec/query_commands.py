"""Use word2vec's predictions."""

from w2v.cli.command import command, query_arguments, required
from w2v.models.word2vec.query_flags import HitRate, Recommending
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.queries import Answering


@command(
    Recommending,
    "MODEL [WORD...]",
    "w2v recommend items.w2v bread butter -top 5\nw2v recommend items.w2v -all 1 -output top20.tsv",
    takes_words=True,
)
def recommend(settings: Recommending, arguments: list[str]) -> int:
    """List the items that go with these, by their probability.

    MODEL is from train -context line, or is any whole word2vec model. Without words, each line of stdin is
    a query. Results are `query<TAB>word<TAB>probability` lines, or a table on a terminal.
    """
    from w2v.cli.queries import QueryStyle, list_words
    from w2v.models.word2vec.printing import ranking
    from w2v.vectors.word_vectors import Query

    style = QueryStyle(
        Query.sum,
        "Enter words (EXIT to break): ",
        "Probability",
        score="probability",
        ranking=ranking,
        skips_unknown=True,
    )
    return list_words(style, settings, arguments)


@command(Answering, "MODEL [WORD...]", "w2v attention model.w2v the cat sat on the mat", takes_words=True)
def attention(settings: Answering, arguments: list[str]) -> int:
    """Show how much each word of a sentence counts in predicting its neighbours.

    MODEL is from train -attention 1. Without words, each line of stdin is a sentence. Results are
    `predicted word<TAB>context word<TAB>offset<TAB>weight` lines.
    """
    from w2v.models.word2vec.printing import print_attention

    return print_attention(settings, *query_arguments(arguments))


@command(
    HitRate,
    "MODEL TEST",
    "w2v hits items.w2v baskets.test -top 20\n"
    "w2v hits items.w2v log.csv -column item -group-by basket -where \"day >= '2024-12-01'\"",
)
def hits(settings: HitRate, arguments: list[str]) -> None:
    """Score a model's recommendations on lines that it has not seen.

    Hides the last known word of each line of TEST, and asks recommend with the others. Prints how often the hidden word
    is among the results, and the same for two baselines: the most frequent words, and item-kNN by cosine.
    """
    from w2v.cli.answering import printing
    from w2v.corpus.blocks import file_lines, words_of
    from w2v.formats.loading import read_model
    from w2v.models.word2vec.printing import print_hits
    from w2v.models.word2vec.recommending import Recommender

    path, test = required(arguments, "MODEL", "TEST")
    refuse_shared_stdin(model=path, test=test)
    with printing(settings.output, arguments) as printer:
        texts, model = file_lines([test], settings), read_model(path, settings)
        lines = filter(None, model.tokenizer.words(texts) if model.tokenizer else map(words_of, texts))
        found = Recommender(model, model.word_vectors()).hits(lines, settings.top)
        print_hits(printer, found, settings.top, settings.json)
