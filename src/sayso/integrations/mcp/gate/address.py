"""How a gate reaches its server, and which parts of that are credentials to blank in its answers."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from sayso.core.errors import SaysoError
from sayso.core.redaction import redact_secrets
from sayso.core.values import Json
from sayso.integrations.mcp.pinning import digest

_LAUNCHERS = ("npx", "bunx", "uvx", "node", "python", "python3")
_SHORTEST_SECRET = 8  # Blanking anything shorter would spoil ordinary text.
_BLANK = "[the gate's credential]"
_SECRET_NAME = re.compile(r"(?i)auth|cookie|credential|key|pass|secret|session|sig|token")
# Tells the value of STRIPE_KEY from that of PROJECT_KEY or SSH_AUTH_SOCK, which answers may rightly hold.
_TOKEN = re.compile(r"(?=.*\d)\w[\w+/=.-]{15,}")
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
            names = [Path(part).stem for part in self.command if not part.startswith("-")] or ["server"]
            label = names[1] if names[0] in _LAUNCHERS and names[1:] else names[0]
        return f"{re.sub(r'[^A-Za-z0-9_]+', '-', label)[:48]}-{digest([self.command, self.url])[:4]}"

    def without_credentials(self, value: Json) -> Json:
        """A server may echo what it was given, and the journal keeps whatever it says."""
        if not self._credentials:
            return value
        if isinstance(value, str):
            return self._credentials.sub(_BLANK, value)
        if isinstance(value, dict):
            return {self.without_credentials(k): self.without_credentials(v) for k, v in value.items()}
        return list(map(self.without_credentials, value)) if isinstance(value, list) else value

    @cached_property
    def _credentials(self) -> re.Pattern[str] | None:
        url = urlsplit(self.url or "")
        found = [url.query, url.password or ""]
        for name, value in (*self.headers.items(), *parse_qsl(url.query)):
            if _SECRET_NAME.search(name) or _looks_secret(value):
                found += [value, *_values_in(value)]
        for name, value in self.env.items():
            if _looks_secret(f"{name}={value}") or (_SECRET_NAME.search(name) and _TOKEN.fullmatch(value)):
                found.append(value)
        forms = {form for it in found if len(it) >= _SHORTEST_SECRET for form in (it, json.dumps(it)[1:-1])}
        return re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True)))) if forms else None


def _values_in(header: str) -> list[str]:
    """The token of `Bearer TOKEN`, or each value of `a=1; b="2"`. A server may echo one by itself."""
    words = (part.strip().rpartition(" ")[2] for part in re.split("[;,]", header))
    return [re.sub(r"^[\w.-]+=(?=[^=])", "", word).strip('"') for word in words]


def _looks_secret(assignment: str) -> bool:
    return redact_secrets(assignment) != assignment


def _variable(name: str) -> str:
    if name not in os.environ:
        shown = name.partition("=")[0]
        raise SaysoError(f"the variable {shown} is not set; set it for the gate, and give only its name")
    return os.environ[name]
