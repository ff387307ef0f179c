"""Render the dossier as Markdown from one template, and as HTML from that Markdown.

Every value is redacted, stripped of this machine's paths, and escaped. Only the template has markup.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token

from sayso import settings
from sayso.core.text import visible
from sayso.evals.dossier.statements import is_stated
from sayso.redaction import redact, redact_secrets

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\w):(?=//)")
_CODE = re.compile(r"((?<!`)`[^`|]+`(?!`))")
_CUT_PATH = re.compile(r"(?<![\w.>~:/])(?:/|[A-Za-z]:\\)[^\s'\"]*…")
_BADGES = {"pass": "good", "met": "good", "FAIL": "bad", "not met": "bad", "Blocker": "bad"}


class _SafeMarkdown(str):
    """Markdown that a filter has already made safe."""


def as_markdown(content: dict[str, Any], folders: Sequence[Path]) -> str:
    """Render the template. Paths inside `folders`, where the inputs are, are shown relative to them."""
    places = _path_replacements(folders)

    def clean(value: object) -> str:
        text = str(value)
        for place, name in places:
            text = place.sub(name, text)
        return visible(redact_secrets(_CUT_PATH.sub("…", text)))

    def inline(value: object) -> str:
        return value if isinstance(value, _SafeMarkdown) else _escaped(" ".join(clean(value).split()))

    def stated(text: str | None) -> str:
        """An owner may write `code`, and no other markup."""
        if not is_stated(text):
            return _SafeMarkdown("**Blocker** not stated")
        pieces = _CODE.split(" ".join(clean(text).split()))
        return _SafeMarkdown("".join(piece if n % 2 else _escaped(piece) for n, piece in enumerate(pieces)))

    environment = _environment(finalize=inline)
    environment.filters |= {
        "stated": stated,
        "redact": redact,
        "code": lambda value: _code(" ".join(clean(value).split())),
        "block": lambda value: _block(clean(value)),
    }
    return environment.get_template("dossier.md.jinja").render(content)


def as_html(markdown: str, content: dict[str, Any]) -> str:
    """With links, images and raw HTML off, the page can neither fetch nor run anything."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink"])
    tokens = parser.parse(markdown)
    sections = list(_add_anchors(tokens))
    for token in tokens:
        _add_badges(token.children or [])
    body = parser.renderer.render(tokens, parser.options, {})
    page = _environment(autoescape=True).get_template("page.html.jinja")
    return page.render(content, body=body, sections=sections)


def _environment(**options: Any) -> Environment:
    loader = PackageLoader(__package__ or "", ".")
    return Environment(
        loader=loader,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )


def _path_replacements(folders: Sequence[Path]) -> list[tuple[re.Pattern[str], str]]:
    """Patterns for machine-specific folders, the deepest first, each with its replacement."""
    names = {folder: folder.name for folder in folders if not folder.is_relative_to(Path.cwd())}
    names |= {Path(tempfile.gettempdir()): "TEMP", Path.home(): "~", Path.cwd(): "."}
    names[settings.home()] = "SAYSO_HOME"
    spelt = {str(form): name for path, name in names.items() if path.name for form in (path, path.resolve())}
    return [
        (re.compile(rf"(?<![\w.>]){re.escape(path)}(?![\w-])"), spelt[path].replace("\\", "/"))
        for path in sorted(spelt, key=len, reverse=True)
    ]


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    fence, gap = _fence(text, 1), " " * ("`" in text or not text)
    return _SafeMarkdown(f"{fence}{gap}{text}{gap}{fence}".replace("|", "\\|"))


def _block(text: str) -> str:
    return _SafeMarkdown(f"{_fence(text, 3)}text\n{text.rstrip()}\n{_fence(text, 3)}")


def _add_anchors(tokens: list[Token]) -> Iterator[tuple[str, str]]:
    headings = (at for at, token in enumerate(tokens) if token.type == "heading_open" and token.tag == "h2")
    for number, at in enumerate(headings, start=1):
        tokens[at].attrSet("id", f"section-{number}")
        yield f"section-{number}", tokens[at + 1].content


def _add_badges(words: list[Token]) -> None:
    for opening, word in pairwise(words):
        if opening.type == "strong_open" and word.content in _BADGES:
            opening.attrSet("class", _BADGES[word.content])
