import subprocess
import sys

from scripts.reference import PAGE, reference


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python -m scripts.reference"


def test_the_help_of_every_command_needs_neither_numpy_nor_numba():
    script = "import sys, scripts.reference as page; page.reference(); print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=PAGE.parents[1], text=True) == "set()\n"


def test_the_types_of_the_keywords_follow_the_flags():
    from scripts.reference import KEYWORDS, keywords

    assert KEYWORDS.read_text("utf-8") == keywords(), "run: make docs"
