import re
import subprocess
import sys

import click

from scripts.reference import KEYWORDS, PAGE, keywords, reference
from w2v.commands.main import cli


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python -m scripts.reference"


def test_the_help_of_every_command_needs_neither_numpy_nor_numba():
    script = "import sys, scripts.reference as page; page.reference(); print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=PAGE.parents[1], text=True) == "set()\n"


def test_the_types_of_the_keywords_follow_the_flags():
    assert KEYWORDS.read_text("utf-8") == keywords(), "run: make docs"


def test_a_flag_that_commands_share_is_described_once_with_both_spellings():
    page = reference()
    assert page.count("What stderr shows") == 1
    assert "| `-debug N`, `-verbose` |" in page


def test_the_section_of_a_command_names_each_of_its_flags():
    sections = dict(section.split("\n", 1) for section in reference().split("\n## w2v ")[1:])
    for name, section in sections.items():
        settings = cli.get_command(click.Context(cli), name).settings
        named = set(re.findall(r"^\| `(-[\w-]+)|`(-[\w-]+)`[,.]", section, re.MULTILINE))
        assert set(map(settings.listed, settings.flags())) <= {own or shared for own, shared in named}, name
