"""The links, file names and command lines of the manual are those of today's product."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import click
import pytest

from w2v.commands.main import cli

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link within the repository."""
    found = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """The anchors that GitHub gives the headings."""
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert [(path.name, at) for path, at in links(page) if not path.exists() or (at and at not in anchors(path))] == []


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {path for path, _ in links(ROOT / "README.md")}


def test_every_picture_is_on_a_page():
    assert set(ROOT.glob("docs/images/*")) <= {path for page in PAGES for path, _ in links(page)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    sources = [path.as_posix() for folder in ("w2v", "tests", "scripts") for path in (ROOT / folder).rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", prose(page))
    assert [name for name in named if not any(source.endswith(f"/{name}") for source in sources)] == []


def command_lines(page):
    """The words after `w2v` in each command of a page's shell blocks, but for those that use the shell's variables."""
    for block in re.findall(r"(?ms)^```(?:sh|bash|console)\n(.*?)^```", page.read_text("utf-8")):
        for line in re.findall(r"(?m)(?:^|[$|&] |exec |-n \d+ )\s*w2v ([a-z][^|\n]*)", block.replace("\\\n", " ")):
            if "$" not in line:
                yield list(takewhile(lambda word: not re.match(r"2?[<>]|&", word), shlex.split(line, comments=True)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_command_lines_of_a_page_have_flags_that_exist_and_go_together(page):
    for name, *words in command_lines(page):
        context = cli.get_command(click.Context(cli), name).make_context(name, words)
        assert not context.params["settings"].skipped
