"""What to say when an integration's packages are not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from sayso.core.errors import SaysoError


class MissingExtraError(SaysoError, ImportError):
    pass


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put it around the imports that the extra makes possible."""
    try:
        yield
    except ImportError as error:
        remedy = f"run: pip install 'sayso[{extra}]'"
        raise MissingExtraError(f"this needs the extra {extra} ({error}); {remedy}") from error
