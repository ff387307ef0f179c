"""How a gate reaches its server, and which parts of that are credentials to blank in its answers."""

import json
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from sayso.core.errors import SaysoError
from sayso.core.values import Json, digest
from sayso.redaction import redact_secrets

_LAUNCHERS = ("npx", "bunx", "uvx", "node", "python", "python3")
_SHORTEST_SECRET = 8  # Blanking anything shorter would spoil ordinary text.
_BLANK = "[the gate's credential]"
_SECRET_NAME = re.compile(r"(?i)auth|cookie|credential|key|pass|secret|session|sig|token")
# Tells a key from a path or a name such as `authentication-v2`, which answers may rightly hold.
_TOKEN = re.compile(r"(?=.*(?=[^\W_]{12})[^\W\d_]*\d)\w[\w+/=.%-]{15,}")
# A password such as `postgres` is blanked with the address that holds it, and not wherever the word occurs.
_WORD = re.compile("[a-z]{,11}")
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Address:
    """How to reach the server. None of it is stored."""

    command: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The variables that a command is given, or that the headers hold."""
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls, command: Sequence[str], env: Sequence[str], url: str | None, headers: Mapping[str, str]
    ) -> "Address":
        """`env` names variables to pass on. In a header, `${NAME}` stands for a variable's value."""
        if bool(command) == bool(url) or (env and url) or (headers and command):
            raise SaysoError(
                "a gate takes a command, with any env, or else a url, with any headers; give one"
            )
        values = {name: _variable(name) for name in env or _VARIABLE.findall(" ".join(headers.values()))}
        filled = {name: _VARIABLE.sub(lambda it: values[it[1]], text) for name, text in headers.items()}
        return cls(command, values, url, filled)

    @property
    def default_name(self) -> str:
        """The host, program or launched package, and a few digits that tell its namesakes apart."""
        if self.url:
            label = re.sub(r"^.*?//(?:[^/]*@)?|[:/?#].*", "", self.url)
        else:
            shown = (part for part in self.command if self.without_credentials(part) == part)
            names = [Path(part).stem for part in shown if not part.startswith("-")] or ["server"]
            label = names[1] if names[0] in _LAUNCHERS and names[1:] else names[0]
        return f"{re.sub(r'[^A-Za-z0-9_]+', '-', label)[:48]}-{digest([self.command, self.url], 4)}"

    def without_credentials(self, value: Json) -> Json:
        """A server may echo what it was given, and the journal keeps whatever it says."""
        if not self._credentials:
            return value
        if isinstance(value, str):
            return self._credentials.sub(_BLANK, value)
        if isinstance(value, dict):
            return {self.without_credentials(k): self.without_credentials(v) for k, v in value.items()}
        return list(map(self.without_credentials, value)) if isinstance(value, list) else value

    def blank_record(self, record: logging.LogRecord) -> bool:
        """A filter for a logger."""
        record.msg, record.args = self.without_credentials(record.getMessage()), None
        return True

    @cached_property
    def _credentials(self) -> re.Pattern[str] | None:
        settings = (*self.env.items(), *_settings_in(self.command), ("", self.url or ""))
        found = [it for setting in settings for it in _in_setting(*setting)]
        found += [it for header in self.headers.items() for it in _in_header(*header)]
        spelt = {form for it in found for form in (it, unquote(it), json.dumps(it)[1:-1])}
        forms = sorted((it for it in spelt if len(it) >= _SHORTEST_SECRET), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, forms))) if forms else None


def _settings_in(command: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each argument with the option before it, and the two sides of `--key=1`, `KEY=1` or `Key: 1`."""
    for before, argument in pairwise(command):
        yield before if re.fullmatch(r"-[\w-]+", before) else "", argument
        if named := re.fullmatch(r"([\w-]+)[=:] ?(.+)", argument):
            yield named[1], named[2]


def _in_setting(name: str, value: str) -> Iterator[str]:
    secrets = _secrets_in(f"{name}={value}")
    if secrets or (_SECRET_NAME.search(name) and _TOKEN.fullmatch(value)):
        yield value
    yield from (it for it in secrets if not _WORD.fullmatch(it))
    if url := re.fullmatch(r"https?://[^/?]*([^?]*)\??(.*)", value):
        path, query = url.groups()
        yield from (query, *filter(_TOKEN.fullmatch, path.split("/")))
        yield from (it for parameter in parse_qsl(query) for it in _in_header(*parameter))


def _in_header(name: str, value: str) -> list[str]:
    """With the token of `Bearer TOKEN`, or each value of `a=1; b="2"`. A server may echo one by itself."""
    if not (_SECRET_NAME.search(name) or _secrets_in(value)):
        return []
    words = (part.strip().rpartition(" ")[2] for part in re.split("[;,]", value))
    return [value, *(re.sub(r"^[\w.-]+=(?=[^=])", "", word).strip('"') for word in words)]


def _secrets_in(text: str) -> Sequence[str]:
    """The parts of the text that `redact_secrets` hides."""
    around = map(re.escape, redact_secrets(text).split("[secret]"))
    found = re.fullmatch("(.+?)".join(around), text, re.DOTALL)
    return found.groups() if found else ()


def _variable(name: str) -> str:
    if name not in os.environ:
        shown = name.partition("=")[0]
        raise SaysoError(f"the variable {shown} is not set; set it for the gate, and give only its name")
    return os.environ[name]
