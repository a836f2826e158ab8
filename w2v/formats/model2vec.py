"""Writing the folder of a static embedding model, which model2vec and sentence-transformers load.

Both give a text the mean of its tokens' rows. So each word's row is what it adds to one of w2v's sentence vectors, and
the tokenizer yields only the words that w2v would count.
"""

import importlib.util
import json
import os
from typing import TYPE_CHECKING

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END, is_word
from w2v.errors import Error, UsageError
from w2v.formats.output import Output, Outputs
from w2v.formats.writable import encoded, refuse_infinite
from w2v.model import Model
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.text.spacing import FOLDED, NUMBER_JOINERS, WORD_JOINERS
from w2v.text.tokenizer import Pipeline
from w2v.vectors.search import blocks
from w2v.vectors.sentences import Pooler

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_LIBRARIES = ("safetensors", "tokenizers")
_FILES = ("model.safetensors", "tokenizer.json", "config.json", "modules.json")
_MODULES = [{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]
_SPACED_WORD = r"[^\s\x{00}\x{1c}-\x{1f}\x{feff}]+"
"""A word as `corpus.blocks.words_of` finds it."""

# These spell out the rules of `text.spacing` for the tokenizers library.
_NO_TEXT = rf"{SENTENCE_END}|(?<!\S){LABEL_PREFIX}\S*|\x{{387}}"  # NFC would make a joiner of the Greek colon.
_INVISIBLE = r"[^\P{Cf}\x{200b}-\x{200d}\x{feff}]|[\x{fe00}-\x{fe0f}\x{e0100}-\x{e01ef}]"
_LETTERS = r"[\p{L}\p{N}\x{fffd}][\p{L}\p{N}\x{fffd}\p{M}\x{200d}]*"
_WORD_OF_PROSE = rf"{_LETTERS}(?:(?:[{WORD_JOINERS}]|(?<=\p{{Nd}})[{NUMBER_JOINERS}](?=\p{{Nd}})){_LETTERS})*"
_FINAL_SIGMA = r"(?<=[\p{L}\p{M}]|\p{L}')Σ(?![\p{M}']*\p{L})"


def name_files(outputs: Outputs, folder: str) -> list[str]:
    """Return the paths of the files in `folder`, after making it. A folder that holds something else is refused."""
    from importlib.metadata import version

    # From version 1 on, tokenizers writes a file that the version which model2vec requires cannot read.
    if not (all(map(importlib.util.find_spec, _LIBRARIES)) and version("tokenizers").startswith("0.")):
        raise Error('this format needs the model2vec extra; in a clone of w2v, run: pip install ".[model2vec]"')
    outputs.make_folder(folder)
    present = {name for name in os.listdir(folder) if not name.startswith(".") and name != "README.md"}
    if present and present != set(_FILES):
        raise UsageError(f"{folder} holds other files than those of this format; name a new or an empty folder")
    return [os.path.join(folder, name) for name in _FILES]


def can_follow(pipeline: Pipeline) -> bool:
    """Return whether the folder's tokenizer can do what a model's does. It cannot join phrases or split Chinese."""
    return not (pipeline.rules.language or pipeline.rules.phrases)


def write_model2vec(model: Model, pooling: str, pipeline: Pipeline | None, outputs: tuple[Output, ...]) -> None:
    """Write the files that `name_files` has named, with `pooling` folded into the rows.

    With the `pipeline` of a model that was trained with `-tokenize 1`, the folder takes raw text too.
    """
    from safetensors.numpy import save

    words = _counted_words(model)
    config = {"model_type": "model2vec", "hidden_dim": model.vectors.shape[1], "normalize": False, "max_length": None}
    texts = (_tokenizer(words, pipeline).to_str(), json.dumps(config, indent=2), json.dumps(_MODULES, indent=2))
    contents = (save({"embeddings": _rows(model, words, pooling)}), *map(str.encode, texts))
    for output, content in zip(outputs, contents, strict=True):
        with output.open() as stream:
            stream.write(content)


def _counted_words(model: Model) -> list[str]:
    """Return the words that count towards a sentence's mean: not `</s>`, and not those whose vector is zero."""
    refuse_infinite(model.words, model.vectors)
    encoded(model.words)
    counted = zip(model.words, np.count_nonzero(model.vectors, axis=1), strict=True)
    words = [word for word, nonzeros in counted if nonzeros and word != SENTENCE_END]
    spaced = [word for word in words if not is_word(word)]
    if len(spaced) == len(words):
        raise Error(f"{model.name} has no word that a text could hold, with a vector that is not zero")
    if spaced:
        report.warning(f"{len(spaced):,} words such as {spaced[0]!r} are skipped, since a text is split at white space")
    return list(filter(is_word, words))


def _rows(model: Model, words: list[str], pooling: str) -> Floats:
    """Return for each word the vector of the sentence that holds only that word."""
    pooler = Pooler.of(model.word_vectors(), model.counts, pooling)
    rows = np.empty((len(words), model.vectors.shape[1]), np.float32)
    for block in blocks(rows):
        rows[block] = pooler.embed([[word] for word in words[block]])
    return rows


def _tokenizer(words: list[str], pipeline: Pipeline | None) -> "Tokenizer":
    """Return a tokenizer that yields the known words of a text, and nothing for the others.

    A word-level tokenizer would yield `[UNK]`, which sentence-transformers counts in the mean. This one is BPE without
    merges: it looks a word up whole, and otherwise drops the characters that are no tokens. Every word gets a space in
    front, so no single character is a token.
    """
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

    tokenizer = Tokenizer(models.BPE({f" {word}": row for row, word in enumerate(words)}, [], ignore_merges=True))
    word = _SPACED_WORD
    if pipeline and can_follow(pipeline):
        replaced: list[tuple[str | Regex, str]] = [(Regex(_NO_TEXT), " "), (Regex(_INVISIBLE), ""), *FOLDED.items()]
        steps: list[normalizers.Normalizer] = [normalizers.Replace(old, new) for old, new in replaced]
        if pipeline.rules.lowercase:
            final_sigma, dotted_i = normalizers.Replace(Regex(_FINAL_SIGMA), "ς"), normalizers.Replace("i\u0307", "i")
            steps += [final_sigma, normalizers.Lowercase(), dotted_i]
        word, tokenizer.normalizer = _WORD_OF_PROSE, normalizers.Sequence([*steps, normalizers.NFC()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(word), "removed", invert=True), pre_tokenizers.Metaspace(" ", split=False)]
    )
    return tokenizer
