"""E-mail and mailboxes: each message's senders, its body, and each attachment in a format that is read."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage
from itertools import groupby
from typing import Any, BinaryIO

from sayso.documents import formats
from sayso.documents.formats import blocks, text
from sayso.documents.formats.decoding import decode
from sayso.documents.formats.errors import ENCRYPTED, UnreadableError
from sayso.documents.formats.markup import html
from sayso.documents.passages import EARLIER_MESSAGE, MAIL_HEADER, Block, BlockKind, Document

_SEPARATOR = re.compile(rb"^From \S+ .*\d{4}.*\n", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)
_QUOTING = re.compile(r"^ ?(?:> ?)+")
# Outlook does not quote: it leaves the earlier message whole, under a rule or its sender and date.
_RULE_ABOVE_EARLIER = re.compile(r"-{3,} ?\w[^-]* ?-{3,}")
_FIELD = re.compile(r"[^\W\d]{2,12} ?: \S")
_FIELDS_OF_AN_ENVELOPE = 3


def read(file: BinaryIO) -> Iterator[Document]:
    yield _message(message_from_bytes(file.read().removeprefix(b"\xef\xbb\xbf"), policy=policy.default), "")


def read_web_page(file: BinaryIO) -> Iterator[Document]:
    """What Confluence, Jira and others export "to Word" or "to Excel": HTML, bare or wrapped as a mail."""
    data = file.read()
    pages = list(filter(_is_html, _texts(message_from_bytes(data, policy=policy.default))))
    sources = [decode(_content(each), each.get_content_charset()) for each in pages] or [decode(data)]
    page = html.parse("".join(sources))
    yield replace(page, blocks=tuple(blocks.under_headings(page.blocks)))


def read_outlook(file: BinaryIO) -> Iterator[Document]:
    import oxmsg

    saved, message = oxmsg.Message.load(file), EmailMessage()
    fields = {"Subject": saved.subject, "From": saved.sender, "Date": saved.sent_date}
    for kind, name in enumerate(("To", "Cc"), 1):
        named = (each for each in saved.recipients if _recipient_type(each) == kind)
        fields[name] = ", ".join(each.email_address or each.name for each in named)
    for name, field in fields.items():
        message[name] = blocks.one_line(field) if isinstance(field, str) else field or ""
    message.set_content(saved.html_body or saved.body or "", "html" if saved.html_body else "plain")
    for each in saved.attachments:
        name = blocks.one_line(each.file_name or "attached.msg")
        is_logo = (each.mime_type or "").startswith("image/") and f"cid:{name}" in (saved.html_body or "")
        if not is_logo:
            message.add_attachment(each.file_bytes or b"", "application", "octet-stream", filename=name)
    yield _message(message, "")


def _recipient_type(recipient: Any) -> int:
    """Outlook's PidTagRecipientType, less its flags: 1 for To, 2 for Cc and 3 for Bcc."""
    return int(recipient.properties.int_prop_value(0x0C15) or 1) & 3


def read_mailbox(file: BinaryIO) -> Iterator[Document]:
    for number, data in enumerate(filter(bytes.strip, _SEPARATOR.split(file.read())), 1):
        try:
            message = message_from_bytes(_ESCAPED_FROM.sub(b"", data), policy=policy.default)
            yield _message(message, f"message {number}, ")
        except Exception as error:  # The standard library meets a malformed header with any exception.
            cause = error if isinstance(error, UnreadableError) else "it is corrupt; save it as PDF"
            yield Document((), warnings=(f"message {number}: {cause}",))


def _message(message: Any, within: str) -> Document:
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime"):
        raise UnreadableError(ENCRYPTED)
    subject = blocks.one_line(str(message["subject"] or ""))
    envelope = [*blocks.prose(BlockKind.HEADING, subject, depth=1), *_envelope(message)]
    made, warnings = list(blocks.at(envelope, place=f"{within}{MAIL_HEADER}")), []
    for block in _with_earlier_messages_marked(list(_body(message))):
        made += blocks.at([block], place=within + (EARLIER_MESSAGE.lower() if block.earlier else "body"))
    for part in _attachments(message):
        name = blocks.one_line(part.get_filename() or "forwarded.eml")
        try:
            for attached in formats.read_file(io.BytesIO(_content(part)), name):
                made += _attached(attached, name, f"{within}attachment {name}")
                warnings += [f"attachment {name}: {warning}" for warning in attached.warnings]
        except UnreadableError as error:
            warnings.append(f"attachment {name}: {error}")
    sent = getattr(message["date"], "datetime", None)
    return Document(tuple(made), title=subject or None, date=blocks.iso_date(sent), warnings=tuple(warnings))


def _envelope(message: Any) -> Iterator[Block]:
    for field in ("From", "To", "Cc", "Date"):
        if message[field]:
            yield from blocks.prose(BlockKind.PARAGRAPH, f"{field}: {message[field]}")


def _body(message: Any) -> Iterator[Block]:
    for part in _texts(message):
        content = decode(_content(part), part.get_content_charset())
        if _is_html(part):
            yield from html.parse(content, on_site=False, is_mail=True).blocks
            continue
        for is_quoted, lines in groupby(content.split("\n"), key=lambda line: bool(_QUOTING.match(line))):
            for block in text.parse("\n".join(_QUOTING.sub("", line) for line in lines)):
                yield replace(block, earlier=is_quoted)


def _texts(part: Any) -> list[Any]:
    """The parts of the body, which Apple Mail divides wherever a file is attached."""
    if not _has_parts(part):  # One that is labelled multipart has lost its boundaries.
        is_text = part.get_content_type().startswith(("text/html", "text/plain", "multipart/"))
        return [part] if is_text and not part.get_filename() else []
    inner = [_texts(each) for each in part.iter_parts()]
    if part.get_content_subtype() == "alternative":  # The plain copy shows struck text as if it stood.
        return max(inner, key=lambda texts: (any(map(_is_html, texts)), len(texts)), default=[])
    return [each for texts in inner for each in texts]


def _has_parts(part: Any) -> bool:
    return bool(part.get_content_maintype() == "multipart" and part.is_multipart())


def _is_html(part: Any) -> bool:
    return bool(part.get_content_type() == "text/html")


def _with_earlier_messages_marked(body: list[Block]) -> Iterator[Block]:
    """The line that introduces a quotation goes with it, and so does all that follows another's envelope."""
    is_past_reply = False
    for at, block in enumerate(body):
        fields = [each.text for each in body[at : at + _FIELDS_OF_AN_ENVELOPE] if _FIELD.match(each.text)]
        is_envelope = len(fields) == _FIELDS_OF_AN_ENVELOPE and ("@" in fields[0] or fields[0][:5] == "From:")
        is_past_reply |= is_envelope or bool(fields and _RULE_ABOVE_EARLIER.fullmatch(block.text))
        introduces = block.text.endswith(":") and any(each.earlier for each in body[at + 1 : at + 2])
        yield replace(block, earlier=True) if is_past_reply or introduces else block


def _attachments(part: Any) -> Iterator[Any]:
    """Attached files and forwarded messages, at any depth."""
    if _has_parts(part):
        for each in part.iter_parts():
            yield from _attachments(each)
    elif part.get_content_type() == "message/rfc822" or (part.get_filename() and not _is_logo(part)):
        yield part


def _is_logo(part: Any) -> bool:
    return part.get_content_maintype() == "image" and not part.is_attachment()


def _content(part: Any) -> bytes:
    return bytes(part.get_payload(0)) if part.is_multipart() else part.get_payload(decode=True) or b""


def _attached(document: Document, name: str, place: str) -> Iterator[Block]:
    yield from blocks.at(blocks.prose(BlockKind.HEADING, name, depth=2), place=place)
    for block in document.blocks:
        inner = block.place or (block.page and f"page {block.page}")
        is_title = block.kind is BlockKind.HEADING and block.depth > 0
        nested = replace(block, depth=block.depth + 2) if is_title else block
        yield from blocks.at([nested], place=f"{place}, {inner}" if inner else place)
