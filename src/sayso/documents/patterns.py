"""Patterns in `.gitignore` syntax, for ignore files, includes, excludes and access rules alike."""

import re
from functools import lru_cache

from sayso.core.errors import SaysoError

# How pathspec writes "in any folder" and a leading `*`. A search needs neither, and both are slow.
_ANYWHERE, _ANYTHING = "^(?:.+/)?", "[^/]*"
_NAMED_GROUP = re.compile(r"\(\?P<\w+>")


class Patterns:
    def __init__(self, lines: tuple[str, ...]) -> None:
        from pathspec import GitIgnoreSpec

        try:
            self._spec = GitIgnoreSpec.from_lines(re.sub(r"^\./", "/", line) for line in lines)
        except (ValueError, re.error) as error:
            raise SaysoError(f"{error}; write patterns as in .gitignore, such as drafts/ or *.log") from error
        # Most paths match nothing, which one looser expression finds out several times sooner.
        each = (pattern.regex.pattern for pattern in self._spec.patterns if pattern.regex)
        loosened = (one.removeprefix(_ANYWHERE).removeprefix(_ANYTHING) for one in each)
        self._any = re.compile(_NAMED_GROUP.sub("(?:", "|".join(loosened)))

    def verdict(self, path: str) -> bool | None:
        """True if the path matches, False if a `!` pattern exempts it, and None if none speaks of it."""
        return self._spec.check_file(path).include if self._any.search(path) else None


compiled = lru_cache(maxsize=1024)(Patterns)
