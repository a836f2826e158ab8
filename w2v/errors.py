"""The failures that a user can act on. Each message gives the cause and, where there is one, the remedy."""


class Error(Exception):
    """Bad input or a failed run."""


class UsageError(Error):
    """A wrong flag or argument, found before anything is read."""


def reason(error: BaseException) -> str:
    """What a library's exception says, without the error number and file name of an `OSError`."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
