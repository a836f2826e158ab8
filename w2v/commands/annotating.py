"""Score records."""

from w2v.cli.command import command
from w2v.records.flags import AnnotateSettings


@command(
    AnnotateSettings,
    "[INPUT...]",
    "w2v annotate reviews.csv -column body -model mood=mood.bin -output scored.csv\n"
    "w2v annotate crawl/ -model lang=lid.176.ftz -model ppl=en.arpa -keep \"lang = 'en' and ppl < 900\" -output kept/",
)
def annotate(settings: AnnotateSettings, arguments: list[str]) -> None:
    """Write records back with new fields from models.

    Reads JSON, CSV, TSV or Parquet from files, folders or stdin, and leaves the old fields as they are. A classifier
    adds NAME and NAME_score, which are the likeliest label and its probability, and a topic model the largest topic
    and its share. A language model adds the perplexity as NAME, and word vectors add the text's vector. A folder goes
    to a folder, and the same command resumes it.
    """
    from w2v.records.run import annotate

    annotate(arguments or ["-"], settings)
