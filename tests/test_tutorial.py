"""The tutorial's code, run in order as it is printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")
INTERPRETERS = {"sh": ["sh", "-e"], "python": [sys.executable]}


def test_the_tutorial_goes_from_raw_text_to_a_picture(tmp_path):
    """The text differs between versions of Python, so this checks what the page says, and not its very numbers."""
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", PAGE, re.S):
        command = [*INTERPRETERS[language], "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, code + done.stderr
        printed += done.stdout

    assert "write a byte to self pipe" in printed
    assert "the event_loop" in printed
    assert re.search(r"^windows\t(unix|linux|posix|platforms)\t0\.\d{6}$", printed, re.M)
    assert re.search(r"^file files directory\t(sub)?directories\t", printed, re.M)
    assert float(re.search(r"Spearman: (.*)", printed)[1]) > 0.5
    assert re.search(r"^\(100,\)\n\[.*'(days?|weekday|week|year)'", printed, re.M)
    for picture in ("map.png", "loss.png"):
        assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")
