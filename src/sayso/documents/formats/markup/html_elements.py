"""What an HTML element is to a reader: a block or inline, shown or not, and how its text is marked."""

import re

from sayso.documents.formats.runs import Mark

HEADINGS = {f"h{level}": level for level in range(1, 7)}
CODE = {"code", "kbd", "samp", "tt"}
BLOCKS = set(HEADINGS) | {
    *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "div"),
    *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "html", "legend"),
    *("li", "main", "ol", "p", "pre", "section", "summary", "table", "tbody", "td", "tfoot", "th", "thead"),
    *("tr", "ul"),
}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
# An opening tag ends an open element of the first set, unless one of the second is open inside that.
ENDS_OPEN = {
    **dict.fromkeys(BLOCKS - {"br"}, ({"p"}, {"td", "th", "button"})),
    "li": ({"li"}, {"ol", "ul"}),
    **dict.fromkeys(("dd", "dt"), ({"dd", "dt"}, {"dl"})),
    **dict.fromkeys(("td", "th"), ({"td", "th", "caption"}, {"table"})),
    "tr": ({"tr", "td", "th", "caption"}, {"table"}),
    **dict.fromkeys(("thead", "tbody", "tfoot"), ({"thead", "tbody", "tfoot", "tr", "caption"}, {"table"})),
}

_MARKS = {"sup": Mark.RAISED, "sub": Mark.LOWERED} | dict.fromkeys(("del", "s", "strike"), Mark.REMOVED)
_INLINE = {*CODE, *_MARKS} | {
    *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "dfn", "em", "font", "i", "img", "input", "ins"),
    *("label", "mark", "math", "picture", "q", "small", "source", "span", "strong", "time", "u"),
    *("var", "wbr"),
}
_UNREAD = {
    *("audio", "button", "canvas", "dialog", "iframe", "nav", "noscript", "rt", "script", "select", "style"),
    *("svg", "template", "title", "video"),
}
TAGS = _INLINE | BLOCKS | _UNREAD
_AROUND_CONTENT = {"aside", "footer", "header"}
_SITE_ROLES = {"banner", "complementary", "contentinfo", "menu", "menubar", "navigation", "search"}
_SITE_NAME = re.compile(
    r"(?:(?:site|main|top|page)[-_])?(?:nav|navbar|navigation|breadcrumbs?|sidebar|menu|footer|"
    r"cookie[-_](?:banner|consent|notice)|skip-?(?:link|[tT]o)\S*)"
)
_NAMED_TAGS = ("a", "div", "ol", "section", "span", "table", "ul")
# A heading's link to itself, text for screen readers, and KaTeX's second copy of an equation.
_UNREAD_CLASSES = {"headerlink", "hash-link", "mw-editsection", "sr-only", "katex-html"}
_HIDDEN = re.compile(r"display:none|visibility:hidden|mso-hide:all")
_MARK_STYLES = {
    "line-through": Mark.REMOVED,
    "vertical-align:super": Mark.RAISED,
    "vertical-align:sub": Mark.LOWERED,
}
_FONT = re.compile(r"font-family:([^;,]+)")
_NOT_RULES = re.compile(r"/\*.*?(?:\*/|$)|@[^{};]*\{(?:[^{}]|\{[^{}]*\})*\}?", re.DOTALL)
_ONE_CLASS = re.compile(r"\w*\.([\w-]+)")


class Stylesheet:
    """A page's own rules for single classes, which is how word processors export their formatting."""

    def __init__(self) -> None:
        self._rules: dict[str, str] = {}
        self._sometimes_shown: set[str] = set()

    def add(self, css: str) -> None:
        for rule in _NOT_RULES.sub("", css).split("}"):
            selectors, _, declarations = rule.partition("{")
            for found in filter(None, (_ONE_CLASS.fullmatch(each.strip()) for each in selectors.split(","))):
                self._rules[found[1]] = f"{self._rules.get(found[1], '')[-2000:]};{declarations}"
        # A tab's panel is hidden by one rule and shown by another, and a person can open it.
        for selectors, _, declarations in (rule.rpartition("{") for rule in css.split("}")):
            if re.search(r"display\s*:\s*(?!\s|none)", declarations):
                self._sometimes_shown.update(_ONE_CLASS.findall(selectors))

    def of(self, attributes: dict[str, str]) -> str:
        """An element's declarations, in lower case and with no spaces."""
        classes = attributes.get("class", "").split()
        inherited = (self._rules.get(name, "") for name in classes if name not in self._sometimes_shown)
        return "".join(";".join([*inherited, attributes.get("style", "")]).lower().split())


def is_hidden(tag: str, attributes: dict[str, str], style: str) -> bool:
    """Whether it shows none of the document's text."""
    if not attributes or tag in ("html", "body"):  # Some pages are hidden until their scripts have run.
        return tag in _UNREAD
    return bool(
        tag in _UNREAD
        or attributes.get("hidden", "until-found") != "until-found"
        or _HIDDEN.search(style)
        or (tag in _NAMED_TAGS and _UNREAD_CLASSES.intersection(attributes.get("class", "").split()))
    )


def is_of_the_site(tag: str, attributes: dict[str, str], in_content: bool) -> bool:
    """Whether it is the site's header, footer or navigation, and not the page."""
    if (tag in _AROUND_CONTENT and not in_content) or attributes.get("role") in _SITE_ROLES:
        return True
    names = attributes.get("class", "").split()
    if tag != "section" and "section" not in names:  # A section's id is its title, which may be "Menu".
        names += attributes.get("id", "").split()
    return tag in _NAMED_TAGS and any(map(_SITE_NAME.fullmatch, names))


def mark_of(tag: str, style: str) -> Mark | None:
    return _MARKS.get(tag) or next((mark for rule, mark in _MARK_STYLES.items() if rule in style), None)


def font_of(attributes: dict[str, str], style: str) -> str:
    return found[1] if (found := _FONT.search(style)) else attributes.get("face", "")


def is_bold(tag: str, style: str) -> bool:
    return tag in ("b", "strong") or "font-weight:bold" in style or "font-weight:700" in style
