"""Keeping passwords, keys and tokens out of the index. It looks at blocks, so every format is covered.

A credential is a value under a label that says so (`password=...`, a column headed `Secret access key`),
or a token or private key in a known shape. A document that is little else is left out. In any other,
the credentials are starred out and the rest is read.
"""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sayso.documents.passages import Block, BlockKind, Document
from sayso.redaction import redact_secrets

SKIPPED = "it holds secrets (passwords, keys or tokens); to have the rest read, save a copy without them"
STARRED = "a secret in it (a password, key or token) is starred out; remove that from the file"

# A document is a list of credentials if it has no more words than this for each. Sentences are what sets
# a guide apart. Of other words, an export has up to about 100 for each password, but so has a
# configuration for its `password: postgres`, so a value that is not certain stands for fewer.
_PROSE_WORDS, _WORDS_IF_CERTAIN, _WORDS_IF_NOT = 12, 120, 12
# The exports of Bitwarden, 1Password and KeePass, whose notes and cards are secrets with no label.
_VAULT = re.compile(r'"secureNote": ?\{\s*"type": ?0|"totp": ?null|"loginFields": ?\[|<KeePassFile>')

_FILE_NAME = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519)(_\w+)?|kubeconfig|(.*\.)?env(\.(local|dev|development|prod|production))?"
    r"|(secrets?|credentials|client_secret.*)(\.(json|ya?ml|toml|ini|cfg|conf|csv|properties))?"
    r"|.*\.(pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars)",
    re.IGNORECASE,
)
# How a label ends, as exports and configuration files spell it.
_LABEL = r"""(?:
    pass(?:word|wd|phrase|code|wort) | kennwort | mot[_\ ]de[_\ ]passe | contraseña | senha | wachtwoord
    | пароль | 密码 | パスワード | (?<![a-z])(?:pwd|pw|totp|otpauth) | (?<=_)pass | (?<=[_"])auth
    | (?<=[?&])sig | (?:(?:client|api|app|jwt)[_\ -]?)? secret
    | (?:access|refresh|api|auth|session|bot)[_\ -]?token
    | (?:api|access|secret|private|signing|account|encryption|master|client)[_\ -]?key (?:-data|_base)?
    | (?<!page)(?<!page[_-])(?<!next)(?<!next[_-])(?<![_-][a-z]os_)(?<!unk_)(?<!pad_) token
)"""
# Most blocks have none, which this finds out twenty times sooner.
_MAY_HAVE_A_LABEL = re.compile(
    "pass|pw|key|token|secret|auth|sig=|totp|kennwort|contrase|senha|wachtw|пароль|密码|パスワ"
)
_HEADER = re.compile(rf"(?ix) (?:\w+[\ _.-]){{0,2}}? \w{{0,12}}? ({_LABEL}) s? (?:\ ?\(.*\))? [\ :*]*")
_LABELLED = re.compile(
    rf"""(?ix) (?P<label> {_LABEL} ) (?:
        \\?["']? \s{{0,8}} (?: => | := | =(?!=) | :(?!:) ) [\ \t]{{0,8}} (?: [>|]-? \n \ + | ` )?
        | ["']? ,? \s{{1,40}} ["']?value["']? \s? [:=] \s?     # name: API_KEY, value: ...
        | (?:</key> \s{{0,40}} <(?:value|string))? [^<>\n]{{0,40}} > (?=[^<>\n]{{1,200}}</)
    ) (?: " (?P<double> [^"\n]+ ) " | ' (?P<single> [^'\n]+ ) ' | (?P<bare> [^\s"'<`] [^\s"<`]* ) )"""
)
_IN_ADDRESS = re.compile(r"://[^\s/:@]{0,100}:([^\s/@]{3,200})@")
_IN_NETRC = re.compile(r"machine \S+\s+(?:login \S+\s+|(?=password \S+\s+login ))password (\S+)")
_LONG_WORD = re.compile(r"(?<![\w.-])(?=[\w.-]*[A-Z\d])[\w.-]{20,}")
# A line of key material must follow, so that a guide which shows only the header is still read.
_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,10}-|Private-Lines: )(?s:.{0,200}?)"
    r"(?:\s|\\[nr])"
    r"((?:[A-Za-z0-9+/=]{60,}+(?:\s|\\[nr])*+)++[A-Za-z0-9+/=]*)"
)
_KEY_LINE = re.compile(r"(?:\\[nr])*([A-Za-z0-9+/=]{4,})")
# What stands where a secret would: a reference to one, a blank to fill in, a type or a setting.
_PLACEHOLDER = re.compile(
    rf"""(?ix) [$%]?[{{<\[(].*[}}>\])]s? | %\w+% | \$(?-i:[A-Z_]+|[a-z_]+) | .*(?: \$[{{(] | \{{\{{ ).*
    | [~.]*/[\w./-]+ | \w+://.* | \W+ | (.)\1+ | \d{{4}}-\d\d-\d\d.*
    | (?:my|the|a|new|some)?[_\ -]?(?:{_LABEL}|key|pass) | [a-z]+\(\d+\)
    | none | null | nil | true | false | yes | no | n/a | str | string | text | required | optional"""
)
_SAMPLE = re.compile(r"(?i)xample|\byour|your[_-]|change.?me|placeholder|redacted|x{4}|\*{4}|\.{3}|…")
_ACCOUNT = re.compile(r"(?i)(?:login[_ ]?)?(?:user ?(?:name)?|login|ur[il]|web ?site|e-?mail)")
_BEARER = re.compile(r"Bearer (?=[a-z]*[^a-z\s.])([\w.~+/=-]{16,})")
_WORD_OR_NUMBER = re.compile(r"[^\W\d]{0,15}|[\d.,]{0,15}")
_LETTERS_AND_DIGITS = re.compile(r"(?i)[a-z\d]{16}|(?=[a-z]{1,5}\d|\d{1,5}[a-z])[a-z\d]{6}")
_LOGIN = "a login's password"
_NAME_IN_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[a-z_]+(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z]+)+")
_END_OF_VALUE = re.compile(r"$|\n|</| +#| [\w.-]+ ?[=:]")
_CHARACTER_CLASS = re.compile(r"a-z|A-Z|0-9")
_CALL = re.compile(r"\w\([^()\n]*\)")
_SHORTEST = 3
_OPENING_LINES = 3
_PROSE = (BlockKind.PARAGRAPH, BlockKind.ITEM, BlockKind.STEP, BlockKind.HEADING)


class _Found(NamedTuple):
    value: str
    written: str
    """The value with what leads up to it, if the same word may mean something else nearby."""
    is_certain: bool
    """By its shape alone. The others may be a guide's stand-ins, such as `password: hunter`."""


def has_a_secret_name(path: str) -> bool:
    return bool(_FILE_NAME.fullmatch(os.path.basename(path)))  # noqa: PTH119


def opens_like_a_table_of_them(opening: bytes) -> bool:
    """Whether one of a text's first lines is a row of headers, and one of those names a secret."""
    lines = opening.replace(b"\0", b"").decode("ascii", "ignore").splitlines()[:_OPENING_LINES]
    rows = (re.split("[,;\t|]", line.replace('"', "")) for line in lines)
    return any(len(row) > 1 and any(_label_in(cell.strip()) for cell in row) for row in rows)


def screened(document: Document) -> Document:
    """The document itself if it holds no credential."""
    left_out = replace(document, blocks=(), title=None, warnings=(SKIPPED,))
    if any(map(_is_a_vault, document.blocks[:1])):
        return left_out
    found = [list(_credentials(block)) for block in document.blocks]
    keys = _private_keys(document)
    certain = [one.is_certain for some in found for one in some] + [True] * len(keys)
    if not certain:
        return document
    prose = sum(_words(block) for block in document.blocks if _is_sentence(block))
    words = sum(_words(block) for block in document.blocks if not _is_a_login(block))
    allowed = sum(_WORDS_IF_CERTAIN if one else _WORDS_IF_NOT for one in certain)
    is_a_page = prose > _PROSE_WORDS * len(certain)
    if not is_a_page and words <= allowed:
        return left_out
    key_lines = {line for key in keys for line in _KEY_LINE.findall(key)}
    pairs = list(zip(document.blocks, found, strict=True))
    # A heading is said again in the title, in citations and, if it heads a column, in every row.
    in_headings = [
        one for it, some in pairs if it.kind is BlockKind.HEADING for one in some if one.is_certain
    ]
    blocks = tuple(
        _starred(block, [one for one in some if one.is_certain or not is_a_page], key_lines, in_headings)
        for block, some in pairs
    )
    if blocks == document.blocks:
        return document
    title = document.title and _hidden(document.title, in_headings)
    return replace(document, blocks=blocks, title=title, warnings=(*document.warnings, STARRED))


def _is_a_vault(block: Block) -> bool:
    return (
        block.kind is BlockKind.CODE and block.text.startswith(("{", "<")) and bool(_VAULT.search(block.text))
    )


def _is_a_login(row: Block) -> bool:
    """Its table has columns for a password and for a user or a site. The other cells may be secret notes."""
    return any(map(_names_a_password, row.headers)) and any(map(_ACCOUNT.fullmatch, row.headers))


def _private_keys(document: Document) -> list[str]:
    """In plain text, each line of one may be a block."""
    text = "\n".join(block.text for block in document.blocks)
    return _PRIVATE_KEY.findall(text) if "PRIVATE KEY" in text or "Private-Lines" in text else []


def _credentials(block: Block) -> Iterable[_Found]:
    found: dict[str, _Found] = {}
    for label, value, written in _labelled(block):
        is_a_stand_in = _PLACEHOLDER.fullmatch(value) or (label != _LOGIN and _SAMPLE.search(value))
        if len(value) > _SHORTEST and not (is_a_stand_in or _is_just_a_word(label, value, block)):
            is_certain = _looks_random(value) or (label == _LOGIN and not value.isalpha())
            written = value if is_certain else written
            found[written] = _Found(value, written, is_certain)
    for word in _LONG_WORD.findall(block.text):
        if redact_secrets(word) != word and not _SAMPLE.search(word):
            found[word] = _Found(word, word, is_certain=True)
    return found.values()


def _is_just_a_word(label: str, value: str, block: Block) -> bool:
    """Some labels also head counts and names: `Input tokens`, `Trade secret: none`, `"auth": "basic"`."""
    if block.kind is BlockKind.CODE or label.isupper():
        return label.lower() in ("token", "auth") and bool(_WORD_OR_NUMBER.fullmatch(value))
    return label.lower() in ("token", "auth", "secret") and not _LETTERS_AND_DIGITS.search(value)


def _labelled(block: Block) -> Iterator[tuple[str, str, str]]:
    """Each label that says there is a secret, its value, and the text that holds the value."""
    if block.kind is BlockKind.ROW:
        yield from ((label, cell, cell) for label, cell in _in_row(block))
    for pattern in (_IN_ADDRESS, _BEARER, _IN_NETRC):
        yield from (("password", match[1], match[0]) for match in pattern.finditer(block.text))
    if not _MAY_HAVE_A_LABEL.search(block.text.lower()):
        return
    is_program = block.kind is BlockKind.CODE and _CALL.search(block.text)
    for match in _LABELLED.finditer(block.text):
        if quoted := match["double"] or match["single"]:
            if not (_is_phrase(quoted) or (_NAME_IN_CODE.fullmatch(quoted) and is_program)):
                yield match["label"], quoted, match[0]
        elif not _NAME_IN_CODE.fullmatch(bare := match["bare"].rstrip(",;.)")) and (
            _looks_random(bare) or (not is_program and _is_a_setting(block.text, match))
        ):
            yield match["label"], bare, match[0]


def _in_row(row: Block) -> Iterator[tuple[str, str]]:
    """Beside a user's name or a site, whatever stands under `Password` is one."""
    for header, cell in zip(row.headers, row.cells, strict=False):
        if _names_a_password(header) and _is_a_login(row):
            yield _LOGIN, cell
        elif (label := _label_in(header)) and not _is_phrase(cell):
            yield label, cell
    if len(row.cells) == 2 and (label := _label_in(row.cells[0])):
        value = row.cells[1]
        if " " not in value and not value.isalpha():
            yield label, value


@lru_cache(maxsize=1024)
def _label_in(header: str) -> str:
    """Empty unless the header names a secret."""
    return match[1].lower() if (match := _HEADER.fullmatch(header)) else ""


def _names_a_password(header: str) -> bool:
    return "pass" in _label_in(header)


def _is_a_setting(text: str, match: re.Match[str]) -> bool:
    """In a sentence, more words or punctuation follow the value. A connection string has `;` before it."""
    is_last = _END_OF_VALUE.match(text, match.end()) and not match["bare"].endswith((",", ")", ":", "."))
    return bool(is_last) or text.endswith(";", 0, match.start())


def _looks_random(value: str) -> bool:
    """Letters and digits that take turns, as in no word with a number after it."""
    is_one_word = len(value) >= 8 and " " not in value and not _CHARACTER_CLASS.search(value)
    return is_one_word and len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) >= 3


def _is_phrase(value: str) -> bool:
    """A passphrase has up to about six words, and is not written as a sentence is."""
    return " " in value and (value[0].isupper() or value.endswith((".", ":")) or value.count(" ") > 6)


def _is_sentence(block: Block) -> bool:
    """Lines of `name=value` in a text file are paragraphs too."""
    return block.kind in _PROSE and _words(block) > 3 * len(re.findall(r"=|\w\"?: ", block.text))


def _words(block: Block) -> int:
    """Less punctuation, and the lines of keys and certificates."""
    return sum(len(word) < 60 and any(map(str.isalnum, word)) for word in block.text.split())


def _starred(block: Block, found: list[_Found], key_lines: set[str], in_headings: list[_Found]) -> Block:
    lines = key_lines.intersection(_KEY_LINE.findall(block.text)) if key_lines else ()
    found = found + [_Found(line, line, is_certain=True) for line in lines]
    if not found and not in_headings:
        return block
    cells = tuple(_hidden(cell, found) for cell in block.cells)
    headers = tuple(_hidden(header, in_headings) for header in block.headers)
    place = block.place and _hidden(block.place, in_headings)
    return replace(block, text=_hidden(block.text, found), cells=cells, headers=headers, place=place)


def _hidden(text: str, found: list[_Found]) -> str:
    """A star for each letter, so that a block's lines stay where they are."""
    for value, written, _ in sorted(found, key=lambda one: -len(one.written)):
        text = text.replace(written, re.sub(r"\S", "*", value).join(written.rsplit(value, 1)))
    return text
