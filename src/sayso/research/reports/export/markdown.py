"""Markdown, in which quoted HTML, links and images stay text."""

import re
from collections.abc import Sequence

from sayso.core.text import printable
from sayso.research.reports.export.parts import Part, Style

# Code is a fenced block, or a span on one line. Any other backtick is escaped, since a renderer might pair
# it differently, and show as markup what was left alone here as code.
_CODE_OR_MARKUP = re.compile(
    r"(?P<code>^```\n(?s:.*?)^ {0,3}```+[ \t]*$|(?<![`\\])(`+)(?!`).+?(?<!`)\2(?!`))"
    r"|\\*(?:<(?=[A-Za-z/!?])|(?<=\])\(|`)",
    re.MULTILINE,
)
# What would make a line a heading, a fence or a link's definition.
_OPENS_A_BLOCK = re.compile(r"^(?=#|~~~|\[[^\]]*\]:)")
_FORMS = {
    Style.TITLE: "# {}",
    Style.HEADING: "## {}",
    Style.STRONG: "**{}**",
    Style.ITEM: "- {}",
    Style.QUOTE: "> {}",
    Style.SOURCE: "- {}",
}
_LISTED = (Style.ITEM, Style.SOURCE)


def write(parts: Sequence[Part]) -> bytes:
    text = ""
    for before, part in zip((None, *parts), parts, strict=False):
        text += ("\n" if before and part.style is before.style in _LISTED else "\n\n") + _block(part)
    return f"{text.strip()}\n".encode()


def escape_markup(text: str) -> str:
    """Escape quoted HTML, links and images, so that they stay text when the Markdown is rendered."""

    def escape(found: re.Match[str]) -> str:
        return found["code"] or f"{found[0][:-1] * 2}\\{found[0][-1]}"

    return _CODE_OR_MARKUP.sub(escape, printable(text))


def _block(part: Part) -> str:
    if part.style is Style.CODE:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", part.text))])
        return f"{fence}\n{printable(part.text)}\n{fence}"
    text = _OPENS_A_BLOCK.sub(r"\\", escape_markup(" ".join(part.text.split())))
    return _FORMS.get(part.style, "{}").format(f"{text} ([open](<{part.url}>))" if part.url else text)
