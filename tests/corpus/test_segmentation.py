import numpy as np
import pytest

from tests.corpora import as_text, settings_and_corpus
from w2v import Error, train

RANDOM = np.random.default_rng(0)
NAMES = ["".join(map(chr, RANDOM.integers(0x4E00, 0x5000, 9))) for _ in range(600)]


@pytest.mark.parametrize(
    "text",
    [
        "我们今天在北京大学学习中文。明天去上海。\n" * 20,
        "これは日本語の文章です。\n" * 20,
        as_text(np.reshape(NAMES, (-1, 3))),
    ],
    ids=["chinese", "japanese", "clauses between spaces"],
)
def test_unsegmented_text_is_refused(text):
    with pytest.raises(Error, match=r"w2v tokenize -language zh.*-as-text 1"):
        settings_and_corpus(text)
    assert settings_and_corpus(text, as_text=1)[1].words == len(text.split())


def test_the_remedies_work_on_a_column(tmp_path):
    (tmp_path / "t.csv").write_text("id,text\n" + "1,我们今天在北京学习。 明天我们去上海。\n" * 20, "utf-8")
    flags = {"column": "text", "model": "lm", "order": 2}
    with pytest.raises(Error, match="-tokenize 1 -language zh"):
        train(tmp_path / "t.csv", **flags)
    assert "明天我们去上海。" in train(tmp_path / "t.csv", as_text=True, **flags)
    pytest.importorskip("rjieba")
    assert "上海" in train(tmp_path / "t.csv", tokenize=True, language="zh", **flags)


@pytest.mark.parametrize(
    "text",
    [
        "我们 今天 在 北京大学 学习 中文 。\n" * 20,
        "An English text may well quote one long name such as 中华人民共和国 and then go on in English.\n",
        as_text(RANDOM.choice(NAMES, (400, 3))),
    ],
    ids=["segmented", "a quotation", "titles in baskets"],
)
def test_words_and_titles_are_not_taken_for_clauses(text):
    assert settings_and_corpus(text)[1].words == len(text.split())
