"""An LSA run from start to end: read, count, factorise, write."""

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Floats
from w2v.corpus.corpus import read_corpus
from w2v.corpus.spilling import Budget
from w2v.errors import Error
from w2v.model import Model
from w2v.models.lsa.flags import LsaSettings
from w2v.models.lsa.matrices import SparseMatrix, context_words, ppmi_matrix, tfidf_matrix
from w2v.models.lsa.svd import require_room, truncated_svd
from w2v.training.job import VectorJob

_SENTENCE_END_VALUE = 1e-6
"""</s> gets the smallest value that text output shows. With zeros, gensim would divide by 0 in every query."""
_QUICK_RANK = 200
"""Up to this rank the SVD is quick, so a refusal can give the exact rank."""


def train_lsa(settings: LsaSettings, job: VectorJob) -> Model:
    """Factorise the job's PPMI or TF-IDF matrix, and write the job's results.

    A word's vector is its row of U Σ^½, the symmetric factorisation of Levy and Goldberg (2014).
    """
    corpus = read_corpus(job.blocks, settings)
    corpus.require_pairs(settings)
    vocabulary, budget = corpus.vocabulary, Budget.of(settings)
    size = settings.vector_size(len(vocabulary) - 1)
    require_room(len(vocabulary), size, settings.workers, settings.remedy(["size", "max_vocab"], ["min_count"]))
    job.require_disk_space(settings, len(vocabulary) - 1)
    is_ppmi = settings.matrix == "ppmi"
    matrix = ppmi_matrix(corpus, settings.window, budget) if is_ppmi else tfidf_matrix(corpus, budget)
    report.summary(f"The matrix has {matrix.rows:,} contexts and {matrix.cells:,} cells above 0")

    if _QUICK_RANK < (max_rank := min(matrix.rows, len(vocabulary) - 1)) < size:
        raise _low_rank(settings, size, max_rank, "at most ")
    values, directions = truncated_svd(matrix, size, settings.seed, settings.workers)
    if len(values) < size:
        raise _low_rank(settings, size, len(values))
    arrays = {"inputs": (directions * np.sqrt(values)).astype(np.float32), "singular_values": values.astype(np.float32)}
    if settings.vectors != "input":
        arrays["outputs"] = _context_vectors(matrix, values, directions)
    for side in arrays.keys() & {"inputs", "outputs"}:
        arrays[side][0] = _SENTENCE_END_VALUE
    model = Model(vocabulary.words, vocabulary.counts, settings.stored(), arrays).finished(arrays["inputs"])
    corpus.zero_absent_words(model.vectors)
    return job.write(model)


def _low_rank(settings: LsaSettings, size: int, rank: int, bound: str = "") -> Error:
    """Return the error for a `-size` above the matrix's rank."""
    if not rank:
        cause = "every word is in every line" if settings.matrix == "tfidf" else "no pair is more frequent than chance"
        return Error(f"the {settings.matrix} matrix is all zeros, since {cause}; use more lines of text")
    flag = settings.spelled("size")
    return Error(
        f"{flag} {size:,} is above the rank of the {settings.matrix} matrix, which is {bound}{rank:,}; "
        f"pass {flag} {rank} or less, or use more text"
    )


def _context_vectors(matrix: SparseMatrix, values: Doubles, directions: Doubles) -> Floats:
    """Return the contexts' vectors V Σ^½, which are computed as M U Σ^-½."""
    scaled = np.ascontiguousarray(directions / np.sqrt(values))
    vectors = np.zeros(directions.shape, np.float32)
    vectors[context_words(matrix.columns)] = np.concatenate(list(matrix.map_blocks(lambda _, block: block @ scaled)))
    return vectors
