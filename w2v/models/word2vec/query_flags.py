"""The flags of the commands that use word2vec's predictions."""

from w2v.settings.corpus import Columns
from w2v.settings.flags import Group, integer, like
from w2v.settings.queries import Answering, NeighbourLists


class Recommending(NeighbourLists):
    """The flags of `w2v recommend`."""

    top: int = like(NeighbourLists, "top", 20)


class HitRate(Answering, Columns):
    """The flags of `w2v hits`."""

    top: int = integer(Group.OUTPUT, 20, "A hidden word is a hit if it is among this many recommendations.", 1)
