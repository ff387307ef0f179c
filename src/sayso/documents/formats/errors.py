"""Why a file was not read."""

from sayso.core.errors import SaysoError


class UnreadableError(SaysoError):
    """The message is the cause and the remedy, worded to follow `report.pdf: skipped, `."""


ENCRYPTED = "it is encrypted; save a copy without a password"
EMBEDDED = "its embedded objects, such as sheets or equations, are not read; save a copy as PDF"
