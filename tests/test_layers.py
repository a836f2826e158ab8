"""What each package may import, as docs/internals.md gives it. Imports inside functions count too."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import w2v
from w2v.models import KINDS

PACKAGE = Path(w2v.__file__).parent
LAYERS = [
    {"arrays", "errors", "parallel", "report", "system"},
    {"settings"}, {"streams"}, {"jit"}, {"corpus"}, {"graphs", "text"}, {"vectors"}, {"model"}, {"formats"},
    {"learner"}, {"sgd"}, {"engines"}, {"training"}, {"cli"}, {"models"}, {"api", "records"},
    {"embeddings", "fasttext"}, {"commands"}, {"__init__", "__main__"},
]  # fmt: skip
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
FILES = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}


def imported(path):
    """The modules that a file imports. Those of the package are named as in FILES."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                parent = getattr(node, "module", alias.name)
                names = (f"{parent}.{alias.name}", f"{parent}.{alias.name}.__init__", parent, f"{parent}.__init__")
                yield next((name for name in names if name in FILES), parent)


IMPORTS = {module: set(imported(path)) for module, path in FILES.items()}
OWN = [(module, other) for module, others in IMPORTS.items() for other in others if other in FILES]


def part(module, depth):
    return module.split(".")[depth]


def test_a_layer_imports_only_from_earlier_ones():
    version = ("w2v.commands.main", "w2v.__init__")
    assert {pair for pair in OWN if LEVEL[part(pair[1], 1)] > LEVEL[part(pair[0], 1)]} <= {version}


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) > len(FILES)  # A circle raises CycleError.


def test_no_model_imports_another():
    among_models = [(one, other) for one, other in OWN if part(one, 1) == part(other, 1) == "models"]
    assert among_models
    assert [(one, other) for one, other in among_models if part(one, 2) != part(other, 2)] == []


def test_only_a_model_s_run_and_commands_know_of_training_and_the_command_line():
    users = {one for one, other in OWN if part(one, 1) == "models" and part(other, 1) in ("training", "cli")}
    assert [one for one in users if not one.endswith((".run", "commands", ".printing"))] == []


def test_a_model_is_known_outside_its_folder_only_to_the_list_and_to_the_python_names():
    users = {one for one, other in OWN if part(other, 1) == "models" and other != "w2v.models.__init__"}
    assert {part(one, 1) for one in users} == {"models", "api", "fasttext"}


def test_the_list_of_models_names_every_folder_and_only_what_exists():
    folders = {path.parent.name for path in PACKAGE.glob("models/*/__init__.py")}
    assert {kind.folder for kind in KINDS.values()} == folders
    for kind in KINDS.values():
        names = kind.flags, kind.trainer, kind.chart, kind.reader, kind.annotates and "annotator:Annotator"
        assert all(callable(kind.load(name)) for name in names if name)


def test_the_gradient_step_knows_no_flags_and_no_text():
    used = {part(other, 1) for one, other in OWN if part(one, 1) == "sgd"}
    assert used <= {"arrays", "jit", "learner", "sgd"}


@pytest.mark.parametrize(
    ("libraries", "layer"),
    [
        ({"tqdm"}, "cli"),
        ({"numba", "llvmlite"}, "jit"),
        ({"fcntl", "mmap", "msvcrt", "psutil", "resource", "select"}, "system"),
    ],
)
def test_a_library_stays_in_its_layer(libraries, layer):
    users = {part(module, 1) for module, others in IMPORTS.items() if libraries & {part(name, 0) for name in others}}
    assert users == {layer}


def test_click_stays_in_the_command_line():
    users = {module for module, others in IMPORTS.items() if "click" in others}
    assert users == {"w2v.cli.command", "w2v.commands.main"}


def test_help_loads_neither_numpy_nor_numba():
    for arguments in (["--help"], ["train", "-h"]):
        command = [sys.executable, "-X", "importtime", "-m", "w2v", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "Example" in done.stdout
        assert "click" in done.stderr
        assert "numpy" not in done.stderr
