"""Reading the losses from a training log: JSON Lines, one object an epoch."""

import json

from w2v import report
from w2v.errors import Error
from w2v.streams import display_name, read_lines


def read_loss_curves(path: str) -> dict[str, dict[float, float]]:
    """Return the curve `loss`, and `valid_loss` if it was logged. Each maps an epoch to its loss."""
    name = display_name(path)
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    curves: dict[str, dict[float, float]] = {}
    for number, line in lines:
        try:
            epoch = json.loads(line)
            for key in ("loss", "valid_loss"):
                if key == "loss" or epoch.get(key) is not None:
                    curves.setdefault(key, {})[float(epoch["epoch"])] = float(epoch[key])
        except (ValueError, TypeError, KeyError) as error:
            if not (curves and number == lines[-1][0] and isinstance(error, json.JSONDecodeError)):
                raise Error(
                    f"{name}, line {number}: this is not a JSON object with an epoch and a loss, as -log writes them"
                ) from None
            report.warning(f"{name}, line {number} is unfinished, and is left out")
    if not curves:
        raise Error(f"{name} holds no epoch yet")
    return curves
