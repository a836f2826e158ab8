import pytest

import w2v
from w2v.models.glove.flags import GloveSettings
from w2v.models.lsa.flags import LsaSettings
from w2v.models.word2vec.flags import Word2VecSettings

STORED = {
    Word2VecSettings: "iter minn maxn bucket deterministic cbow window context sample alpha hs negative ns_exponent "
    "share_negatives softmax freeze preset attention keep_rare",
    GloveSettings: "window iter deterministic eta alpha x_max grad_clip symmetric distance_weighting",
    LsaSettings: "window matrix",
}


@pytest.mark.parametrize("settings", STORED)
def test_model_files_record_the_flags_that_shape_the_vectors_and_no_others(settings):
    assert set(settings.parse({}).stored()) == set(
        f"model min_count max_vocab vectors size seed {STORED[settings]}".split()
    )


def test_a_preset_changes_only_defaults_and_is_stored_resolved():
    stored = Word2VecSettings.parse({"preset": "best", "window": 2}).stored()
    assert (stored["preset"], stored["window"], stored["vectors"]) == ("best", 2, "sum")
    assert stored["sample"] < Word2VecSettings.sample
    assert Word2VecSettings.parse({"preset": "fast", "format": "fasttext"}).vectors == "input"


@pytest.mark.parametrize(
    "flags",
    [{"preset": "fast", "softmax": 1}, {"attention": 1, "cbow": 0},
     {"attention": 1, "context": "line"}, {"attention": 1, "device": "cuda"}],
    ids=str,
)  # fmt: skip
def test_presets_and_attention_are_refused_where_they_do_not_apply(flags):
    with pytest.raises(w2v.Error, match=f"-{next(iter(flags))}"):
        Word2VecSettings.parse(flags)
