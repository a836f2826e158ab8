"""Model language."""

from w2v.cli.command import command, required
from w2v.models.language.flags import NeuralSettings, NgramSettings, PerplexitySettings
from w2v.settings.general import refuse_shared_stdin


@command(NgramSettings, "CORPUS...", "w2v lm corpus.txt -order 5 -prune 0 0 1")
def lm(settings: NgramSettings, arguments: list[str]) -> None:
    """Estimate an n-gram language model, with Kneser-Ney smoothing.

    Each line is a sentence. The result is CORPUS.arpa, which KenLM and speech decoders read.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.models.language.ngram.run import run_ngram

    run_ngram(settings, paths)


@command(NeuralSettings, "CORPUS...", "w2v nnlm train.txt -valid valid.txt")
def nnlm(settings: NeuralSettings, arguments: list[str]) -> None:
    """Train Bengio's neural language model.

    The result is CORPUS.nnlm.w2v, whose word vectors serve every query command.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.models.language.neural.run import train_neural
    from w2v.training.job import run_model_command

    run_model_command(settings, paths, train_neural)


@command(
    PerplexitySettings,
    "MODEL FILE",
    "w2v perplexity corpus.arpa test.txt\nw2v perplexity corpus.arpa - -lines 1 < crawl.txt",
)
def perplexity(settings: PerplexitySettings, arguments: list[str]) -> None:
    """Score a text, or each of its lines, by a language model.

    MODEL is an ARPA file from any tool, or a model of lm or nnlm. A line's end counts as a word, an unknown word is
    scored as <unk>, and the total leaves out blank lines.
    """
    path, file = required(arguments, "MODEL", "FILE")
    refuse_shared_stdin(model=path, text=file, mix=settings.mix)

    from w2v.models.language.printing import print_perplexity

    print_perplexity(settings, path, file)
