import subprocess
import sys

PROGRAM = """
import signal, time
from w2v.cli import main

class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

main.cli.invoke = lambda context: (Finalized() and None, time.sleep(30))[1]
main.main()
"""


def test_a_signal_that_lands_where_python_drops_exceptions_still_stops_the_run():
    done = subprocess.run([sys.executable, "-c", PROGRAM, "train"], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (143, b"")
