"""The flags of `w2v glove`."""

from typing import ClassVar

from w2v.settings.flags import ABOVE_ZERO, Group, like, number, switch
from w2v.settings.general import Memory
from w2v.settings.training import Epochs, Replicas, VectorTraining


class GloveSettings(Replicas, VectorTraining, Memory):
    """The flags of `w2v glove`."""

    model: ClassVar[str] = "glove"

    vectors: str = like(VectorTraining, "vectors", "sum")
    window: int = like(VectorTraining, "window", 15)
    iter: int = like(Epochs, "iter", 15, help="Number of epochs. A small corpus gets more than the default.")
    eta: float = number(Group.TRAINING, 0.05, "Learning rate.", ABOVE_ZERO, 1_000_000, fasttext="lr")
    alpha: float = number(
        Group.MODEL, 0.75, "A count below -x-max has the weight (count / x-max) to this power.", 0, 10
    )
    x_max: float = number(
        Group.MODEL, 10, "Counts of at least this have the full weight of 1.", ABOVE_ZERO, 1_000_000_000
    )
    grad_clip: float = number(
        Group.TRAINING, 100, "Clip each component of a vector's gradient to this size.", ABOVE_ZERO, 1_000_000_000
    )
    symmetric: bool = switch(
        Group.MODEL, True, "1 counts a pair of words in both orders, and 0 only with the earlier word first."
    )
    distance_weighting: bool = switch(
        Group.MODEL, True, "1 counts two words that are d apart as 1/d, and 0 counts them as 1."
    )
