"""Errors that a person can act on. Each message names the cause and the remedy."""


class SaysoError(Exception):
    """Bad input or a broken setup. The command line prints the message and exits 2."""


class NotFoundError(SaysoError):
    """There is no such thing, or the caller may not see it. The two look alike on purpose."""


class IntegrityError(SaysoError):
    """Stored state does not match its signature, so nothing is run from it."""
