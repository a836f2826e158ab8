"""Only `pickle` imports this module, as the parent of `w2v.embeddings.embeddings`, which the first release had."""

from w2v.api.embeddings import Embeddings
from w2v.formats.migrations import register_old_modules

register_old_modules(Embeddings)
