"""Source code and configuration, kept as written, less what is commented out and could pass for current."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from sayso.documents.formats import blocks
from sayso.documents.formats.decoding import read_text
from sayso.documents.formats.runs import removed
from sayso.documents.passages import Document

# A setting behind a comment sign: `# timeout = 30`, `;port=80`, `// "debug": true` or `#Port 22`.
# Not a selector or a directive, such as `#header {` or `#SBATCH --time=10`.
_COMMENTED_SETTING = re.compile(
    r"""^[ \t]*(?:\#+|;+|//|--[ ])(?:
        [ \t]*(?:-[ ]|export[ ])?(?:[\w."'-]+[ \t]*=|["']?[a-z_][\w."'-]*:)[ \t]*\S+(?:[ \t]+\S+){0,2}
        |(?!include|define|undef|pragma|import|if|elif|else|endif|region)[A-Za-z_]+[ \t]+[^\s#{-][^\s#]*
    )(?:[ \t]+\#.*|[ \t]*)$""",
    re.MULTILINE | re.VERBOSE,
)
# A comment of several lines, each of which would be quoted with no sign that it is one.
_BLOCK_COMMENT = re.compile(
    r"^[ \t]*(?:<!--(?:(?!-->).)*\n(?s:.{0,20000}?)-->|/\*(?:(?!\*/).)*\n(?![ \t]*\*)(?s:.{0,20000}?)\*/)",
    re.MULTILINE,
)


def read(file: BinaryIO) -> Iterator[Document]:
    text = _BLOCK_COMMENT.sub(_with_each_line_marked, read_text(file))
    yield Document(tuple(blocks.code(_COMMENTED_SETTING.sub(lambda found: removed(found[0]), text), 1)))


def _with_each_line_marked(comment: re.Match[str]) -> str:
    opening, closing = ("<!--", "-->") if comment[0].endswith(">") else ("/*", "*/")
    lines = comment[0].replace(opening, "", 1).removesuffix(closing).split("\n")
    return "\n".join(f"{opening} {line.strip()} {closing}" if line.strip() else "" for line in lines)
