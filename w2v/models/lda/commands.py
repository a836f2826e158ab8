"""Find topics."""

from w2v.cli.command import command, required
from w2v.models.lda.flags import LdaSettings, TopicListing
from w2v.settings.general import refuse_shared_stdin


@command(LdaSettings, "CORPUS...", "w2v lda posts.txt -topics 20")
def lda(settings: LdaSettings, arguments: list[str]) -> None:
    """Find the topics of some documents, by latent Dirichlet allocation.

    Each line is a document. The result is CORPUS.lda.w2v, whose word vectors serve every query command.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.models.lda.run import train_lda
    from w2v.training.job import run_model_command

    run_model_command(settings, paths, train_lda)


@command(TopicListing, "MODEL [FILE]", "w2v topics posts.lda.w2v\nw2v topics posts.lda.w2v new.txt > mixes.txt")
def topics(settings: TopicListing, arguments: list[str]) -> None:
    """List a model's topics, or the mix of topics in each line of a file.

    Topics are `topic<TAB>share<TAB>words` lines, largest first. A mix is a number for each topic, which add up to 1.
    """
    path, *files = required(arguments, "MODEL", optional=1)
    refuse_shared_stdin(model=path, text=files[0] if files else None)
    settings.refuse_idle(
        True, *(("on the mixes of a FILE", "top") if files else ("without a FILE", "column", "threads"))
    )

    from w2v.models.lda.printing import print_topics

    print_topics(settings, path, files[0] if files else None)
