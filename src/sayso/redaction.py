"""Hiding secrets and personal data in whatever is logged, traced or exported.

Each rule is one row of a table. A pattern starts only at the edge of a word and repeats only a
bounded or possessive number of times, so that hostile text takes linear time. A bare number is
hidden only if its shape, its checksum or its label says what it is: ids, dates and digests stay.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from sayso.core.values import Json

_T = TypeVar("_T")
_SECRET = "[secret]"
_MAX_DEPTH = 100  # Far beyond real data, and far inside Python's recursion limit.
_PLAIN_WORD = re.compile("[a-z_]{0,18}")  # Most keys of a record, and shorter than any token.


def redact(value: _T) -> _T:
    """A copy of a text or a JSON value, with `[secret]`, `[email]` and the like in place of such data."""
    copy: _T = _hide(value, (*_SECRETS, *_PERSONAL))
    return copy


def redact_secrets(value: _T) -> _T:
    """As `redact`, but personal data stays: a model may need the address that an error names."""
    copy: _T = _hide(value, _SECRETS)
    return copy


@dataclass(frozen=True)
class _Rule:
    """`pattern` is ASCII and verbose. It hides its group `it` if it has one, else all that it matches."""

    mask: str
    pattern: str
    is_real: Callable[[str], object] = bool

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII | re.VERBOSE)

    def hide(self, text: str) -> str:
        return self._compiled.sub(self._masked, text)

    def _masked(self, found: re.Match[str]) -> str:
        start, end = found.span(found.lastgroup or 0)
        if not self.is_real(found.string[start:end]):
            return found[0]
        return found.string[found.start() : start] + self.mask + found.string[end : found.end()]


def _hide(value: Json, rules: Sequence[_Rule], depth: int = 0) -> Json:
    if isinstance(value, str):
        for rule in () if _PLAIN_WORD.fullmatch(value) else rules:
            value = rule.hide(value)
        return value
    if isinstance(value, int) and 10**12 <= value < 10**19:  # A card number, sent as a number.
        hidden = _hide(str(value), rules)
        return value if hidden == str(value) else hidden
    if not isinstance(value, dict | list | tuple):
        return value
    if depth > _MAX_DEPTH:
        return "[nested too deeply]"
    if isinstance(value, dict):
        return _hide_fields(value, rules, depth)
    is_header = len(value) == 2 and _is_secret_field(*value) and value[0].lower() in _HEADERS
    items = [value[0], _SECRET] if is_header else [_hide(item, rules, depth + 1) for item in value]
    return items if isinstance(value, list) else tuple(items)


def _hide_fields(fields: dict[Json, Json], rules: Sequence[_Rule], depth: int) -> dict[Json, Json]:
    copy: dict[Json, Json] = {}
    for position, (key, value) in enumerate(fields.items(), 1):
        # Environments and headers are often listed as {"name": "API_KEY", "value": "..."}.
        name = fields.get("name", fields.get("key")) if key == "value" else key
        shown = _hide(key, rules)
        shown = f"{shown} #{position}" if shown in copy else shown
        copy[shown] = _SECRET if _is_secret_field(name, value) else _hide_field(name, value, rules, depth)
    return copy


def _hide_field(name: Json, value: Json, rules: Sequence[_Rule], depth: int) -> Json:
    """A field's name is the label that a bare phone or passport number needs."""
    if isinstance(name, str) and isinstance(value, str | int) and len(str(value)) <= 24:
        label = f"{name[-24:]}: "
        for rule in (rule for rule in _LABELLED if rule in rules):
            if rule.hide(f"{label}{value}") == label + rule.mask:
                return rule.mask
    return _hide(value, rules, depth + 1)


def _is_secret_field(name: Json, value: Json) -> bool:
    if not isinstance(name, str) or value is None or value == "" or isinstance(value, bool):
        return False
    return name.lower() in _HEADERS or bool(re.search(rf"(?x){_SECRET_NAME}$", name[-24:]))


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _looks_random(text: str) -> bool:
    """Tells `sk-4fT9...` from `sk-learn-and-its-friends`."""
    return bool(re.search(r"\d|[a-z][A-Z]|[A-Z]{8}", text) or re.search(r"[a-z]{20}", text))


def _is_a_value(text: str) -> bool:
    """Tells a secret from its absence, or from the name of the place where it is kept."""
    return not re.fullmatch(
        r"(?i)(?:none|null|true|false|str|string|\[secret]|\$\{\w+|\*+|[{\[])[,;.)}]*", text
    )


def _passes_luhn(text: str) -> bool:
    digits = [int(digit) for digit in reversed(_digits(text))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(text: str) -> bool:
    """A short word in capitals after an IBAN, such as BIC, looks like its last group."""
    candidates = (part.replace(" ", "") for part in (text, text.rpartition(" ")[0]))
    return any(
        len(iban) >= 15 and int("".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4])) % 97 == 1
        for iban in candidates
    )


def _is_spanish_id(text: str) -> bool:
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(_digits(text)) % 23] == text[-1]


def _is_chinese_id(text: str) -> bool:
    digits = [10 if sign in "Xx" else int(sign) for sign in reversed(text)]
    return sum(digit << place for place, digit in enumerate(digits)) % 11 == 1


# A word also starts after an escaped line break, as JSON quoted inside a message has them.
_START = r"(?: (?<![\w-]) | (?<=\\[nrt]) )"
_NUMBER_START = r"(?: (?<![\w+-]) (?<!\d[.,]) | (?<=\\[nrt]) )"
_NUMBER_END = r"(?! \w | [.,-]\d | -[a-fA-F] )"
_HEADERS = {"authorization", "proxy-authorization", "cookie", "set-cookie", "x-api-key", "api-key", "auth"}
_SECRET_NAME = r"""(?i:
    pass(?:word|wd|phrase|code)s? | [_-]pass | pwd | secrets? | credentials?
    | (?:api|access|secret|private|signing|account|encryption|master|subscription|license|auth)[_\ -]?keys?
    | (?<!page)(?<!page[_-])(?<!next)(?<!next[_-]) token | cvv | cvc
)"""
_ASSIGNED = r"""\\?["']? [\ \t]{0,8} (?: => | := | =(?!=) | :(?!:) ) [\ \t]{0,8}"""
_PREFIXES = r"""
    sk- | [spr]k_(?:live|test)_ | whsec_ | gh[pousr]_ | github_pat_ | gl(?:pat|rt|dt|sa|c)[-_] | xox[a-z]-
    | xapp- | hf_ | npm_ | pypi- | gsk_ | xai- | r8_ | pplx- | do[opr]_v1_ | shp(?:at|ss|ca)_ | lin_api_
    | ntn_ | tvly- | GOCSPX- | AIza | ATATT | AGE-SECRET-KEY- | hv[sb]\. | ya29\. | SG\.[\w-]{16,32}+\.
"""

_SECRETS = (
    # A key that was cut short has no last line, so it is hidden to the end of the text.
    _Rule(
        _SECRET,
        r"-----BEGIN[A-Z0-9\ ]{1,30}PRIVATE\ KEY (?s:.*?) (?: -----END[A-Z0-9\ ]{1,50}----- | \Z )",
    ),
    _Rule(_SECRET, rf"{_START} (?:{_PREFIXES}) [\w-]{{16,}}+", lambda text: _looks_random(text[5:])),
    _Rule(_SECRET, rf"{_START} sayso_ [\w-]{{43}} (?![\w-])", _looks_random),
    _Rule(_SECRET, rf"{_START} (?:AKIA|ASIA) [A-Z0-9]{{16}} \b"),
    _Rule(_SECRET, rf"{_START} eyJ[\w-]{{8,}}+ (?: \.[\w-]*+ ){{2,4}}"),
    _Rule(_SECRET, r"(?<!\d) \d{8,10} :AA [\w-]{30,}+"),
    _Rule(_SECRET, r"(?: hooks\.slack\.com/services | discord\.com/api/webhooks ) / (?P<it> [\w/-]{16,}+ )"),
    _Rule(_SECRET, r":// [^\s/:]{0,256}+ : (?!\d++[?\#]) (?P<it> [^\s/\"]{1,2048} ) @"),
    _Rule(_SECRET, r"[?&] (?i: key | sig | (?:x-(?:amz|goog)-)?signature ) = (?P<it> [\w%+/=.~-]{16,}+ )"),
    _Rule(
        _SECRET,
        rf"""(?i: authorization {_ASSIGNED} \\?["']? (?: (?:basic|bearer|token|apikey|bot|negotiate)\ )?+ )
        (?P<it> [\w+/=.~-]{{6,}}+ )""",
        _looks_random,
    ),
    _Rule(_SECRET, r"\b (?i:bearer) \  (?P<it> [\w+/=.~-]{8,}+ )", _looks_random),
    _Rule(_SECRET, rf"""(?i:cookie) {_ASSIGNED} \\?["']? (?P<it> [\w.-]{{1,80}}+ = [^\r\n'\\]++ )"""),
    _Rule(
        _SECRET,
        rf"""{_SECRET_NAME} {_ASSIGNED} (?:
            " (?P<it> (?: [^"\\\n] | \\. )++ )
            | ' (?P<single> (?: [^'\\\n] | \\. )++ )
            | \\" (?P<escaped> [^"\\\n]++ )
            | (?! (?<=[Tt]oken:\ ) [A-Za-z]{{1,12}}\b ) (?P<bare> [^\s"'\\,;&] [^\s"'\\]*+ )
        )""",
        _is_a_value,
    ),
    _Rule(_SECRET, rf"(?<!\S) -- [a-z-]{{0,20}}? {_SECRET_NAME} \  (?P<it> [^\s-] \S*+ )", _looks_random),
    _Rule(_SECRET, r"(?i: pass(?:word|phrase|code) \ is ) :?\  (?P<it> \S++ )", _looks_random),
)

_LABELLED = (
    _Rule(
        "[phone]",
        r"""(?i: phone | mobile | \btel | \bfax ) (?i: [\ _]?(?:number|no) )? [\ "':=.]{1,5}+
        (?P<it> [+(]{0,2} \d [\d\ ().-]{5,18} \d )""",
        lambda text: len(_digits(text)) >= 7 and not re.match(r"\d{4}-\d\d-\d\d\b", text),
    ),
    _Rule(
        "[national id]",
        r"""(?i: \bssn | social[\ _]security | passport | aadhaar | national[\ _]?id | tax[\ _]?id | \bbsn )
        (?i: [\ _]?(?:number|no) )? (?:\ is)? [\ "':=.\#]{1,5}+
        (?P<it> [A-Z]{0,2} \d [A-Z\d-]{2,17}+ (?: \ \d{2,4}+ ){0,3} )""",
        lambda text: len(_digits(text)) >= 6,
    ),
)

_PERSONAL = (
    _Rule(
        "[email]",
        r"""(?u: (?<![\w.+%-]) (?!git@) [\w.+%-]++ @ (?!\dx\.) (?: [\w-]{1,63}+ \. ){1,8}
        (?: [A-Za-z]{2,24}+ | [^\W\d_]{2,24}+ ) )""",
    ),
    _Rule("[email]", r"(?<![\w.+-]) [\w.+-]++ %40 (?: [\w-]{1,63}+ \. ){1,8} [A-Za-z]{2,24}+"),
    _Rule(
        "[iban]",
        rf"{_START} [A-Z]{{2}} \d\d (?: \ ?[A-Z\d]{{4}} ){{2,7}} (?: \ ?[A-Z\d]{{1,3}} )? \b",
        _is_iban,
    ),
    _Rule("[national id]", rf"{_NUMBER_START} [1-8]\d{{5}} (?:19|20) \d{{9}} [\dXx] \b", _is_chinese_id),
    _Rule(
        "[card]",
        rf"""{_NUMBER_START} (?: [3-6]\d{{3}} | 2[2-7]\d\d )
        (?: \d{{9,15}} | (?: [\ -]\d{{4}} ){{3}} | [\ -]\d{{6}} [\ -]\d{{4,5}} ) (?! \w | -[\da-fA-F] )""",
        _passes_luhn,
    ),
    # The United States, Brazil, the United Kingdom and Italy.
    _Rule(
        "[national id]",
        rf"""{_NUMBER_START} (?:
            (?!000|666) \d{{3}} - (?!00)\d\d - (?!0000)\d{{4}}
            | \d{{3}} \. \d{{3}} \. \d{{3}} - \d\d
            | [A-CEGHJ-PR-TW-Z]{{2}} (?: \ ?\d\d ){{3}} \ ?[A-D]
            | [A-Z]{{6}} \d\d [A-EHLMPR-T] \d\d [A-Z] \d{{3}} [A-Z]
        ) {_NUMBER_END}""",
    ),
    _Rule("[national id]", rf"{_NUMBER_START} \d{{8}} -? [A-Z] {_NUMBER_END}", _is_spanish_id),
    *_LABELLED,
    _Rule(
        "[phone]",
        rf"{_NUMBER_START} \+ (?!\d+\.\d+(?![\d.])) [1-9] (?: [\ ().-]{{0,2}} \d ){{7,14}} (?!\w)",
    ),
    _Rule(
        "[phone]",
        rf"""{_NUMBER_START} (?:1[.-])?
        (?: \([2-9]\d\d\)\ ? \d{{3}} [\ .-] | [2-9]\d\d - \d{{3}} - | [2-9]\d\d \. \d{{3}} \. ) \d{{4}}
        {_NUMBER_END}""",
    ),
    # Most of the world dials a zero first.
    _Rule(
        "[phone]",
        rf"{_NUMBER_START} (?<!:) (?<!\d\ ) 0[1-9]\d{{0,3}} (?: \ \d{{2,8}} ){{1,4}} {_NUMBER_END}",
        lambda text: 10 <= len(_digits(text)) <= 12,
    ),
)
