"""Verbatim quotes, and cuts that make one say what its source does not."""

import re
from collections.abc import Iterator

from sayso.core.text import clip
from sayso.verify.findings import Objection
from sayso.verify.logic import CONDITION, HEDGE, NEGATION
from sayso.verify.statements import statements
from sayso.verify.words import any_of, is_english, plain, unmarked

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|[^\w\s`*\"'‘’“”]|(?<= )\*(?= )")
# Either side of a cut that falls inside a word, a figure or an identifier.
_JOINED = re.compile(rf"[^\W{_UNSPACED}][-/.,:']?\0[-/.,:']?[^\W{_UNSPACED}]|\d\0 ?%|[-−<>$€£]\0\d|/\0\w")
_DISOWNING = any_of(
    r"""myths?, misconceptions?, false(?:ly)?, untrue, wrong(?:ly)?, incorrect(?:ly)?, mistake\w*,
    claim(?:s|ed)?, alleg\w+, rumou?r\w*, believ\w+, thought, thinks?, assum\w+, suppose, imagine,
    hop(?:e|es|ed), doubt\w*, den(?:y|ies|ied), whether, avoid\w*, without, refus\w+, used to,
    formerly, previously, instead of, rather than, unlikely, hardly, rarely, seldom, few, forbidden,
    prohibited, deprecated, obsolete, nothing, fail\w* to, stop"""
)
_LIMITING = any_of("only, until, but, when, once, before, after, while, some, for, during")
# In text without capitals, the sentence splitter sees no end.
_FULL_STOP = re.compile(r"(?:^|(?<=[a-z]{4}))\.['\"]? ")
_CLAUSE_END = re.compile(r"(?:;| [-–—]+|, (?:and|so|but))\s*$")
_FORBIDDING_LIST = re.compile(
    r"\b(?:not|never|avoid|myths|mistakes)(?: do)?(?: (?:any of )?the following)?:$", re.I
)


def find_quote(sentence: str, text: str) -> Iterator[tuple[int, int]]:
    """Each stretch of `text` that has the sentence's words and signs, whatever its markup and spacing."""
    wanted = _TOKEN.findall(sentence.rstrip(" \n.。"))
    if not any(token.isalnum() for token in wanted):
        return
    for variant in dict.fromkeys((text, unmarked(text))):
        tokens = list(_TOKEN.finditer(variant))
        present = [token[0] for token in tokens]
        for at in range(len(tokens) - len(wanted) + 1):
            if present[at].lower() == wanted[0].lower() and present[at + 1 : at + len(wanted)] == wanted[1:]:
                yield tokens[at].start(), tokens[at + len(wanted) - 1].end()


def misleading_cut(text: str, start: int, end: int) -> str | None:
    """Why `text[start:end]` misleads without what surrounds it, if it does."""
    objection = cut_objection(text, start, end)
    return objection.problem if objection else None


def cut_objection(text: str, start: int, end: int) -> Objection | None:
    if any(_JOINED.search(f"{text[max(0, at - 2) : at]}\0{text[at : at + 2]}") for at in (start, end)):
        return Objection("is cut in the middle of a word or a figure", firm=False)
    lead_in, before, after = _surroundings(text, start, end)
    if _FORBIDDING_LIST.search(lead_in):
        return _leaves_out(lead_in)
    if "?" in after or "？" in after:
        return Objection("turns a question of the source into a statement")
    if not is_english(text) and any(map(str.isalnum, before + after)):
        return Objection("is part of a sentence, and outside English only whole sentences can be checked")
    governing = "" if _CLAUSE_END.search(before) else before
    rest_of_clause = re.split("[;,] ", after)[0]
    if CONDITION.search(before) or any(kind.search(governing) for kind in (NEGATION, _DISOWNING, HEDGE)):
        return _leaves_out(before)
    if CONDITION.search(after) or any(kind.search(rest_of_clause) for kind in (NEGATION, _DISOWNING)):
        return _leaves_out(after)
    if _LIMITING.search(governing):
        return _leaves_out(before, firm=False)
    return _leaves_out(after, firm=False) if _LIMITING.search(after) or _DISOWNING.search(after) else None


def _surroundings(text: str, start: int, end: int) -> tuple[str, str, str]:
    """The line that introduces the stretch's list, and the rest of its sentences on either side."""
    touched = [one for one in statements(text) if one.start < end and start < one.end]
    if not touched:
        return "", "", ""
    first, last = touched[0], touched[-1]
    lead_ins = [one.text for one in statements(text) if one.end <= first.start and one.text.endswith(":")]
    before = _FULL_STOP.split(text[first.start : start])[-1]
    after = _FULL_STOP.split(text[end : last.end])[0]
    return plain(lead_ins[-1] if lead_ins else ""), plain(before), plain(after)


def _leaves_out(part: str, firm: bool = True) -> Objection:
    return Objection(f'leaves out "{clip(part.strip(",;. "), 120)}", which changes its meaning', firm=firm)
