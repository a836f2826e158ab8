import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("setup", "shown"),
    [
        ("", "w2v: warning: odd\n"),
        ("shown = report.showing_in_thread(0); shown.__enter__()", "w2v: warning: odd\n"),
        ("logging.basicConfig(format='log %(message)s')", "log w2v: warning: odd\n"),
        ("logging.getLogger('w2v').setLevel('ERROR')", ""),
    ],
)
def test_a_warning_reaches_a_python_user_once_and_a_summary_only_if_asked_for(setup, shown):
    program = f"import logging; from w2v import report\n{setup}\nreport.warning('odd'); report.summary('done')"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr == shown
