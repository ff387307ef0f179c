"""A spreadsheet's number as its format code shows it: `3.5%`, `€1,850.50`, `02134`, `15 Mar 2024`."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import cache
from operator import eq, ge, gt, le, lt, ne

# The codes that files refer to by number. Those that follow the viewer's locale are given unambiguously.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    5: "$#,##0;($#,##0)",
    6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)",
    8: "$#,##0.00;($#,##0.00)",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss",
    **dict.fromkeys((14, *range(27, 32), 36, 50, 51, 54, 57, 58), "yyyy-mm-dd"),
    **dict.fromkeys((37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    48: "0.0E+0",
}
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|([ymdhs])\1*|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[([<>=]+)(-?[\d.]+)\]")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
_OF_TIME = re.compile(r"\[?([ymdhs])\1*\]?", re.IGNORECASE)
_DIGITS, _AM_PM = ("0", "#", "?"), ("am/pm", "a/p")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)
_SECONDS = {"h": 3600, "m": 60, "s": 1}
# In English whatever the process's locale, so that a file reads the same on every machine.
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def shown(value: float, code: str, from_1904: bool = False) -> str:
    tokens, value, sign = _section(value, _sections(code or "General"))
    try:
        if any(map(_OF_TIME.fullmatch, tokens)):
            return sign + _date(value, tokens, from_1904)
        return sign + _number(Decimal(f"{value:.15g}"), tokens)
    except (ArithmeticError, ValueError):  # A date out of range, or a code that is not one.
        return f"{sign}{value:.15g}"


def shown_text(text: str, code: str) -> str:
    """A code's fourth section is for text, and `;;;` hides it."""
    sections = _sections(code)
    return "".join(text if t == "@" else _literal(t) for t in sections[3]) if len(sections) > 3 else text


@cache
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for found in _TOKEN.finditer(code):
        if found[0] == ";":
            sections.append([])
        else:
            sections[-1].append(found[0])
    return sections


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], float, str]:
    """The section for this value, the value that it shows, and the minus sign if it has none of its own."""
    sections = [each for each in sections[:3] if "@" not in each] or [["General"]]
    sign = "-" * (value < 0)
    conditions = [next(filter(None, map(_CONDITION.fullmatch, each)), None) for each in sections]
    if any(conditions):
        holds = (not c or _COMPARISONS.get(c[1], eq)(value, float(c[2])) for c in conditions)
        chosen = next((each for each, held in zip(sections, holds, strict=True) if held), ["General"])
        return chosen, abs(value), sign
    if value < 0 and len(sections) > 1:
        # A loss that is shown only in red would read as a gain.
        own = set(map(_literal, sections[1])) - set(map(_literal, sections[0]))
        is_signed = not sections[1] or any(each in "-−(CRD" for each in "".join(own))
        return sections[1], -value, "" if is_signed else sign
    return sections[2 if not value and len(sections) > 2 else 0], abs(value), sign


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": " "}.get(token[0], token)


def _number(value: Decimal, tokens: Sequence[str]) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(f"{float(value):.15g}" if t.lower() == "general" else _literal(t) for t in tokens)
    first, end = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
    if "/" in tokens[first:]:
        end = max(at for at, token in enumerate(tokens) if token in _DIGITS or token.isdigit()) + 1
    thousands = len(re.match(",*", "".join(tokens[end:]))[0])  # type: ignore[index]
    value = value.scaleb(2 * tokens.count("%") - 3 * thousands)
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[end + thousands :]))
    body = tokens[first:end]
    if exponent := next((token for token in body if token.lower() in ("e+", "e-")), None):
        decimals = "".join(body[: body.index(exponent)]).partition(".")[2]
        return f"{before}{float(value):.{len(decimals)}E}{after}"
    return before + (_fraction(value, "".join(body)) if "/" in body else _decimal(value, body)) + after


def _decimal(value: Decimal, body: Sequence[str]) -> str:
    point = body.index(".") if "." in body else len(body)
    decimals = [token for token in body[point + 1 :] if token in _DIGITS]
    whole, _, part = f"{value.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT):f}".partition(".")
    part = part.rstrip("0").ljust(decimals.count("0"), "0")
    digits = whole.lstrip("0").zfill(max(body[:point].count("0"), bool(part)))
    if "," in body[:point]:
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    else:  # Signs may stand between the digits, as in a telephone number.
        left, shown = list(digits), list[str]()
        for token in reversed(body[:point]):
            shown.append(_literal(token) if token not in _DIGITS else left.pop() if left else "")
        digits = "".join(left + shown[::-1])
    return f"{digits}.{part}" if part else digits


def _fraction(value: Decimal, code: str) -> str:
    above, _, below = code.partition("/")
    whole = int(value) if re.search(r"[0#?][^0#?]+[0#?]", above) else 0
    rest = Fraction(value) - whole
    nearest = rest.limit_denominator(10 ** len(below) - 1)
    top, bottom = (round(rest * int(below)), int(below)) if below.isdigit() else nearest.as_integer_ratio()
    if top in (0, bottom):
        return str(whole + top // bottom)
    return f"{whole or ''} {top}/{bottom}".strip()


def _date(value: float, tokens: Sequence[str], from_1904: bool) -> str:
    decimals = tokens.count("0")
    seconds, fraction = divmod(round(value * 86400 * 10**decimals), 10**decimals)
    fraction_digits = iter(str(fraction).zfill(decimals))
    # Excel counts a 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (value < 60))
    moment = start + timedelta(seconds=seconds)
    month, day = _MONTHS.split()[moment.month - 1], _DAYS.split()[moment.weekday()]
    is_twelve_hour = any(token.lower() in _AM_PM for token in tokens)
    hour = (moment.hour - 1) % 12 + 1 if is_twelve_hour else moment.hour
    units = [token.strip("[")[0].lower() for token in tokens if _OF_TIME.fullmatch(token)]
    parts, count = [], 0
    for token in tokens:
        if not _OF_TIME.fullmatch(token):
            literal = ("AM", "PM")[moment.hour > 11] if token.lower() in _AM_PM else _literal(token)
            parts.append(next(fraction_digits) if token == "0" else literal)
            continue
        unit, length = units[count], len(token.strip("[]"))
        is_minute = units[count - 1 : count] == ["h"] or units[count + 1 : count + 2] == ["s"]
        count += 1
        if token[0] == "[":
            parts.append(str(seconds // _SECONDS[unit]).zfill(length))
        elif unit == "y":
            parts.append(str(moment.year)[-2 if length < 3 else 0 :])
        elif unit in "md" and length > 2:
            parts.append((month if unit == "m" else day)[: 3 if length == 3 else None])
        else:
            figures = {"m": moment.minute if is_minute else moment.month, "d": moment.day, "h": hour}
            parts.append(str(figures.get(unit, moment.second)).zfill(length))
    return "".join(parts)
