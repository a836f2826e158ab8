import pytest

from w2v.settings.counts import GloveSettings, LsaSettings
from w2v.settings.word2vec import Word2VecSettings

STORED = {
    Word2VecSettings: "iter minn maxn bucket deterministic cbow window context sample alpha hs negative ns_exponent "
    "share_negatives softmax freeze preset attention",
    GloveSettings: "window iter eta alpha x_max grad_clip symmetric distance_weighting",
    LsaSettings: "window matrix",
}


@pytest.mark.parametrize("settings", STORED)
def test_model_files_list_their_flags_in_the_order_of_the_first_release(settings):
    assert " ".join(settings.parse({}).stored()) == f"model min_count max_vocab vectors size seed {STORED[settings]}"
