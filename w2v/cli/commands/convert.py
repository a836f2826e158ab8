from w2v import report
from w2v.cli.arguments import required
from w2v.cli.command import command
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.queries import Conversion


@command(
    Conversion,
    "VECTORS OUTPUT",
    "w2v convert corpus.vec corpus.bin\nw2v convert new.vec aligned.npy -align old.vec -max-vocab 50000",
)
def convert(settings: Conversion, arguments: list[str]) -> None:
    """Write vectors in another format, cut, normalised or aligned.

    native is the whole model, as -save-model writes it. Of the others, only fasttext keeps n-grams.
    npy and projector leave out </s>, and put the words in NAME.words.txt or NAME.metadata.tsv.
    """
    import numpy as np

    from w2v.corpus.blocks import SENTENCE_END
    from w2v.formats.loading import read_vector_file
    from w2v.formats.output import Outputs
    from w2v.formats.saving import VectorOutput
    from w2v.vectors.alignment import rotation_onto
    from w2v.vectors.embeddings import Embeddings
    from w2v.vectors.search import blocks, unit

    path, output_path = required(arguments, "VECTORS", "OUTPUT")
    refuse_shared_stdin(vectors=path, align=settings.align)
    with Outputs([path, settings.align] if settings.align else [path]) as outputs:
        output = VectorOutput(outputs, output_path, settings.format)
        embeddings, _, stored = read_vector_file(path, settings, settings.max_vocab and settings.max_vocab + 1)
        if settings.max_vocab:
            kept = settings.max_vocab + (SENTENCE_END in embeddings.words[: settings.max_vocab + 1])
            embeddings = Embeddings(embeddings.words[:kept], embeddings.matrix[:kept])
        if settings.align or settings.normalize:
            other = read_vector_file(settings.align, settings).embeddings if settings.align else None
            rotation = None if other is None else rotation_onto(embeddings, other)
            matrix = embeddings.matrix
            with np.errstate(over="ignore", invalid="ignore"):  # The writer refuses a vector that has overflowed.
                for rows in blocks(matrix):
                    turned = matrix[rows] if rotation is None else matrix[rows] @ rotation
                    matrix[rows] = unit(turned) if settings.normalize else turned
            embeddings = Embeddings(embeddings.words, matrix)
        output.write(embeddings, had_ngrams=bool(stored.get("maxn")))
    report.summary(f"Converted {len(embeddings):,} vectors of size {embeddings.matrix.shape[1]:,} to {output.format}")
