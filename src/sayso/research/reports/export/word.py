"""A Word document, in named styles that the reader can change."""

from collections.abc import Sequence
from typing import Any

from sayso.research.reports.export.archives import word_bytes
from sayso.research.reports.export.parts import Part, Style, writable

_BUILT_IN = {
    Style.TITLE: "Title",
    Style.HEADING: "Heading 2",
    Style.TEXT: "Normal",
    Style.ITEM: "List Bullet",
}
# Each other style's size, left indent and space after, in points.
_OWN = {
    Style.STRONG: (11, 0, 6),
    Style.CODE: (9, 14, 6),
    Style.QUOTE: (9.5, 14, 4),
    Style.NOTE: (9, 0, 2),
    Style.SOURCE: (9, 14, 0),
}
_FAINT, _CODE_FONT = "59636E", "Courier New"
_INLINE_CODE = "Report inline code"
_LONGEST_TITLE = 255


def write(parts: Sequence[Part]) -> bytes:
    import docx  # Imported late, as only this format needs it.
    from docx.enum.style import WD_STYLE_TYPE

    document = docx.Document()
    properties = document.core_properties
    properties.title = writable(parts[0].text)[:_LONGEST_TITLE]
    properties.author = properties.comments = ""
    styles = {style: document.styles[name] for style, name in _BUILT_IN.items()}
    styles |= {style: _add_style(document, style) for style in _OWN}
    document.styles.add_style(_INLINE_CODE, WD_STYLE_TYPE.CHARACTER).font.name = _CODE_FONT
    for part in parts:
        paragraph = document.add_paragraph(style=styles[part.style])
        for text, is_code in part.pieces:
            paragraph.add_run(writable(text), _INLINE_CODE if is_code else None)
        if part.url:
            _link(paragraph, part.url)
    return word_bytes(document)


def _add_style(document: Any, style: Style) -> Any:
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt, RGBColor

    added = document.styles.add_style(f"Report {style}", WD_STYLE_TYPE.PARAGRAPH)
    added.base_style, spacing = document.styles["Normal"], added.paragraph_format
    added.font.size, spacing.left_indent, spacing.space_after = map(Pt, _OWN[style])
    if style is Style.STRONG:
        added.font.bold = True
    elif style is Style.CODE:
        added.font.name = _CODE_FONT
    else:
        added.font.color.rgb = RGBColor.from_string(_FAINT)
    return added


def _link(paragraph: Any, url: str) -> None:
    from docx.opc.constants import RELATIONSHIP_TYPE
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    target = paragraph.part.relate_to(url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    link, runs = OxmlElement("w:hyperlink", {qn("r:id"): target}), paragraph.runs
    runs[0].element.addprevious(link)
    for run in runs:
        run.font.underline = True
        link.append(run.element)
