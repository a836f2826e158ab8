"""What `w2v convert` does: reading a model, changing its vectors as asked, and saving it in another format."""

from dataclasses import replace

from w2v import report
from w2v.corpus.blocks import SENTENCE_END
from w2v.formats.loading import read_model, read_vectors
from w2v.formats.output import Outputs
from w2v.formats.saving import Options, VectorOutput
from w2v.model import Model
from w2v.settings.files import Conversion
from w2v.settings.general import refuse_shared_stdin
from w2v.vectors.alignment import rotation_onto, transform_in_place
from w2v.vectors.word_vectors import WordVectors


def convert_file(path: str, output_path: str, settings: Conversion) -> None:
    """Write the model in `path` in another format, after cutting, aligning and normalising its vectors as asked."""
    refuse_shared_stdin(vectors=path, align=settings.align)
    with Outputs([path, settings.align] if settings.align else [path]) as outputs:
        output = VectorOutput(outputs, output_path, "classes" if settings.classes else settings.format)
        original = read_model(path, settings, settings.max_vocab and settings.max_vocab + 1)
        model = _edited(original, settings) if settings.max_vocab or settings.align or settings.normalize else original
        output.write(model, Options(classes=settings.classes, pooling=settings.pooling, tokenizer=original.tokenizer))
        output.warn_of_losses(original, model)
    content = f"{len(model.words):,} vectors of size {model.vectors.shape[1]:,}" if model.has_vectors else model.name
    report.summary(f"Converted {content} to {output.format}")


def _edited(model: Model, settings: Conversion) -> Model:
    """Return the vectors and counts that `-max-vocab`, `-align` and `-normalize` leave. This overwrites the model."""
    kept = settings.max_vocab
    if kept and SENTENCE_END in model.words[: kept + 1]:
        kept += 1
    vectors = WordVectors(model.words[:kept], model.vectors[:kept])
    if settings.align or settings.normalize:
        rotation = rotation_onto(vectors, read_vectors(settings.align, settings)) if settings.align else None
        transform_in_place(vectors.matrix, rotation, settings.normalize)
    return replace(Model.of_vectors(vectors.words, vectors.matrix), counts=model.counts[:kept])
