"""Messages and progress on stderr: a bar on a terminal, plain lines anywhere else."""

import logging
import sys
from contextlib import AbstractContextManager

from w2v import report


def showing(debug: int) -> AbstractContextManager[None]:
    """Return a context that shows what `-debug` asks for, with a progress bar if stderr is a terminal."""
    if debug >= 2 and sys.stderr.isatty():
        return report.showing(debug, _AboveBar(), _Bar)
    return report.showing(debug)


class _Bar(report.Meter):
    """A meter that is drawn as a progress bar."""

    def __init__(self, stage: str, total: int | None, unit: str) -> None:
        from tqdm import tqdm

        layout = "{desc} {percentage:3.0f}%|{bar}| {rate_fmt}{postfix}, {remaining} left" if total else None
        self._bar = tqdm(
            desc=report.printable(stage), total=total, unit=f" {unit}", unit_scale=True, bar_format=layout,
            leave=False, dynamic_ncols=True,
        )  # fmt: skip

    def update(self, done: int, detail: str = "") -> None:
        self._bar.set_postfix_str(detail, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        self._bar.close()


class _AboveBar(logging.Handler):
    """A handler that prints messages above the progress bar, so that neither overwrites the other."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), file=sys.stderr)
