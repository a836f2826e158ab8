import ast
import subprocess
import sys
from pathlib import Path

import w2v

PACKAGE = Path(w2v.__file__).parent
LAYERS = [
    {"arrays", "learner", "errors", "system", "parallel", "report"},
    {"settings"}, {"streams"}, {"jit"}, {"corpus"}, {"vectors"}, {"formats"},
    {"sgd"}, {"models"}, {"engines"}, {"training"}, {"api"}, {"cli"}, {"__init__", "__main__"},
]  # fmt: skip
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
UPWARD = {("vectors", "formats")}  # `Embeddings.save`, which imports inside the method.


def imports():
    """(layer, imported module) for every import in the package."""
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, (prefix + alias.name).split(".")) for alias in node.names)


def test_a_layer_imports_only_from_earlier_ones():
    used = {(layer, module[1]) for layer, module in imports() if module[0] == "w2v" and module[1:]}
    assert {(user, other) for user, other in used if LEVEL[other] > LEVEL[user]} == UPWARD


def test_libraries_stay_in_their_layers():
    users = {}
    for layer, module in imports():
        users.setdefault(module[0], set()).add(layer)
    assert users["click"] == users["tqdm"] == {"cli"}
    assert users["numba"] == users["llvmlite"] == {"jit"}
    assert "settings" not in users["numpy"]


def test_help_loads_neither_numpy_nor_numba():
    for arguments in (["--help"], ["train", "-h"]):
        command = [sys.executable, "-X", "importtime", "-m", "w2v", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "Example" in done.stdout
        assert "click" in done.stderr
        assert "numpy" not in done.stderr
