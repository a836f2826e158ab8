import signal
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


INTERRUPTED_IMPORT = """
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "import" and args[0] == "click" and signal.raise_signal(signal.SIGINT))
runpy.run_module("w2v", run_name="__main__")
"""


def test_an_interrupt_during_the_first_imports_ends_the_run_quietly():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT, "train"], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")
