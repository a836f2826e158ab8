"""The entry point of the `w2v` command and of `python -m w2v`."""

import signal
from typing import NoReturn


def main() -> NoReturn:
    """Import the command line and run it, in such a way that Ctrl-C during the imports ends the process quietly."""
    # Until the command sets its own handler there is nothing to clean up, and Python's would print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    from w2v.commands.main import main as run

    run()


if __name__ == "__main__":
    main()
