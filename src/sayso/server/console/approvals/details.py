"""The approval page's data: a preview's arguments and effects, and its form's edits."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from sayso.core.approvals import Preview, describe_signatures, describe_undo
from sayso.core.clock import moment
from sayso.core.errors import SaysoError
from sayso.core.text import visible
from sayso.core.values import Arguments, Json, as_text
from sayso.runtime.calls.origins import is_trusted

# Longer text is edited in a box that wraps.
_ONE_LINE = 80
_SPELLING, _LESS_THAN = re.compile(r"<U\+[0-9A-F]{4,6}>"), "<U+003C>"


@dataclass(frozen=True)
class Argument:
    name: str
    value: Json
    origin: str
    field: str
    """Its form field's name. The argument's own name could clash with another field's."""

    @property
    def is_text(self) -> bool:
        return isinstance(self.value, str)

    @property
    def control(self) -> str:
        """The kind of form field that fits its value."""
        if self.is_text:
            return "lines" if "\n" in self.value or len(self.value) > _ONE_LINE else "text"
        kinds: dict[type, str] = {bool: "yes_no", int: "number", float: "number"}
        return kinds.get(type(self.value), "json")

    @property
    def trusted(self) -> bool:
        return is_trusted(self.origin)

    @property
    def written(self) -> str:
        return self.value if self.is_text else json.dumps(self.value, ensure_ascii=False, indent=2)

    @property
    def shown(self) -> str:
        """A line of text is in quotes, so that "5" is told from 5, and a space at its end is seen."""
        return as_text([self.value])[1:-1] if self.is_text and "\n" not in self.value else self.written

    @property
    def editable(self) -> str:
        """Hidden characters are spelled out. So is the `<` of any text that looks like such a spelling."""
        return visible(self.written.replace("<U+", f"{_LESS_THAN}U+"))

    def unspelled(self, typed: str) -> str:
        """Put back the characters that `editable` spelled out, wherever the editor has kept them."""
        spelled = {visible(each): each for each in set(self.written)} | {_LESS_THAN: "<"}
        return _SPELLING.sub(lambda found: spelled.get(found[0], found[0]), typed)


def arguments_of(preview: Preview) -> list[Argument]:
    return [
        Argument(name, value, preview.origins.get(name, "nowhere"), f"argument-{place}")
        for place, (name, value) in enumerate(preview.arguments.items())
    ]


def edits(preview: Preview, form: Mapping[str, str]) -> Arguments:
    """Only what was changed, so the other arguments keep their values and their origins."""
    typed = ((each, form.get(each.field, each.editable)) for each in arguments_of(preview))
    return {each.name: _parsed(each, each.unspelled(text)) for each, text in typed if text != each.editable}


def _parsed(argument: Argument, text: str) -> Json:
    try:
        return text if argument.is_text else json.loads(text)
    except (ValueError, RecursionError) as error:
        wanted = "a number" if argument.control == "number" else f"JSON ({error})"
        raise SaysoError(f"the value of {argument.name} is not {wanted}; correct it") from None


def facts(preview: Preview) -> list[tuple[str, str]]:
    effect = preview.effect
    rows = [
        ("Resource", effect.resource),
        ("Version", effect.version),
        ("Undo", describe_undo(preview)),
        ("Cost", effect.cost),
        ("Recipient", effect.recipient),
        ("Destination", effect.destination),
        ("Discloses", effect.discloses),
        ("Read first", "\n".join(preview.evidence) or "nothing"),
        ("Why ask", preview.policy.reason),
        ("Rule", "\n".join(preview.rules)),
        ("Signed by", describe_signatures(preview)),
        ("Expires", moment(preview.expires_at)),
    ]
    return [(name, text) for name, text in rows if text]


def has_hidden_characters(preview: Preview) -> bool:
    texts = [*(each.name + each.written for each in arguments_of(preview)), *vars(preview.effect).values()]
    return any(isinstance(text, str) and visible(text) != text for text in texts)
