"""Negation, certainty and conditions: small words that change what a sentence commits to."""

import re
from collections.abc import Iterator

from sayso.core.text import clip
from sayso.verify.findings import Objection, Verdict
from sayso.verify.words import any_of, clauses, coverage, stems

NEGATION = any_of(
    "not(?! (?:only|just)), no(?! (?:more|less|fewer|later) than), never, neither, nor, none, nobody"
)
_NEGATIVE_SENSE = any_of(
    r"""not, no, never, neither, nor, none, nothing, nobody, without, avoid\w*, fail\w*, stop\w*,
    prevent\w*, block\w*, lack\w*, refrain\w*, skip\w*, ignor\w*, exclu\w*, forbid\w*, prohibit\w*,
    reject\w*, refus\w*, den[iy]\w*, optional, rather than, instead, only, outside, out of, off,
    down, los\w+, miss\w*, absen\w*, free, except, rul\w+ out, dropp?\w*,
    un(?!der|til|it|iq|iv|ion)\w{3}\w*, non-?\w+, dis[ac]\w+,
    i[nm](?:poss|act|val|suff|corr|abil|eff)\w+, \w{3}\w*less"""
)
HEDGE = any_of(
    """may, might, could, possibl[ey], perhaps, maybe, probably, likely, potential(?:ly)?, sometimes,
    occasionally, often, usually, typically, generally, normally, frequently, commonly, mostly,
    tends? to, in (?:some|many|most) cases, most of the time, suggests?, seems?"""
)
_SOFTENER = any_of(
    r"""can, some, most, many, should, recommend\w*, suggest\w*, encourag\w*, advis\w*, prefer\w*,
    ideally, optional\w*, consider, try, feel free, best, up to you, want, would, free to"""
)
_ADVICE = any_of(r"recommend\w*, suggest\w*, encourag\w*, advis\w*, optional\w*")
_CAUTION = any_of(
    r"""usual, typical, common, frequent, risks?, chance, options?, one way, able, allowed, permitted,
    worth, in case, certain \w+s, majority, liable, apt, likel\w+, expect\w*, fine, acceptable,
    ok(?:ay)?, welcome"""
)
_DUTY = any_of(
    """must, (?<!not )ha(?:ve|s) to, (?:is|are) (?:required|obliged),
    (?<!not )(?:mandatory|compulsory|obligatory)"""
)
_NECESSITY = any_of(r"need\w*, necessar\w+, requir\w+, essential, ensure, make sure, always, never, shall")
_CERTAINTY = any_of(
    r"""always, never, only ever, guarantee\w*, certain(?:ly| to), definitely, invariably, inevitabl[ey],
    every time, without (?:fail|exception), sure to, bound to, no exceptions?"""
)
_UNIVERSAL = any_of("all, every, everyone, everybody, any, anyone, each, only")
_UNCONDITIONAL = any_of(
    """always, never, only ever, regardless, irrespective, no matter, whether or not,
    wh(?:at|ich|en)ever, at any (?:time|point), at all times,
    (?:in|on|for|under) (?:any|all|every), even (?:if|when|without)"""
)
CONDITION = any_of(
    """(?<!even )(?<!see )(?<!check )(?<!as )(?<!ask )(?<!determine )if, unless,
    only (?:when|after|for|in|on|with), except, provided(?= that| the| you), (?:as|so) long as,
    (?:in|for) (?:the )?(?:case|event)(?: that| of)?, assuming, (?:where|when|whenever) possible"""
)
_CONDITIONAL_SENSE = any_of(
    """if, unless, when, whenever, where, once, provided, providing, long as, should, case, event,
    assuming, except, apart from, other than, after, until, while, with, without, who, whose, that,
    otherwise, only, upon"""
)
# Each kind of strong word, the other kinds that back it in a source, and whether its misuse is certain.
_STRONG = (
    (_DUTY, (_NECESSITY,), True),
    (_CERTAINTY, (), True),
    (_UNCONDITIONAL, (_CERTAINTY, _UNIVERSAL), False),
    (_UNIVERSAL, (_CERTAINTY,), False),
)
# A clause is about the same thing as another when it has this share of the other's content words.
_SAME_MATTER = 0.34


def objections(claim: str, near: list[str]) -> Iterator[Objection]:
    """`near` holds the sentences of the evidence that the claim is about, closest first."""
    yield from _negation(claim, near)
    yield from _dropped_condition(claim, near)
    yield from _overstatement(claim, " ".join(near))
    yield from _dropped_hedge(claim, near[0])


def denied(text: str) -> set[str]:
    """The stems that a negation governs: the first two content words after it in its clause."""
    return {
        each
        for clause in clauses(text)
        for found in NEGATION.finditer(clause)
        for each in [word for word in stems(clause[found.end() :]) if word != "longer"][:2]
    }


def asserted(text: str) -> set[str]:
    """The stems of the clauses that hold nothing negative."""
    return {each for clause in clauses(text) if not _NEGATIVE_SENSE.search(clause) for each in stems(clause)}


def negatives(text: str) -> set[str]:
    """The stems of words that are negative by their meaning, such as "avoid"."""
    return set(stems(" ".join(_NEGATIVE_SENSE.findall(text))))


def _negation(claim: str, near: list[str]) -> Iterator[Objection]:
    source = "\n".join(near)
    if not _NEGATIVE_SENSE.search(claim) and (denied(near[0]) - asserted(source)) & asserted(claim):
        yield Objection(f'drops a negation: the source says "{_shown(near[0])}"', Verdict.CONTRADICTED, False)
    if not _NEGATIVE_SENSE.search(source) and denied(claim) & asserted(source):
        yield Objection(f'adds a negation: the source says "{_shown(near[0])}"', Verdict.CONTRADICTED, False)


def _overstatement(claim: str, source: str) -> Iterator[Objection]:
    """A strong word that the source lacks. It is beyond doubt where it replaces a weak one."""
    weak = HEDGE.search(source) or _SOFTENER.search(source)
    hedged = HEDGE.search(claim) or _ADVICE.search(claim)
    for kind, backing, firm in _STRONG:
        if not (strong := kind.search(claim)) or any(each.search(source) for each in (kind, *backing)):
            continue
        if weak:
            problem = f'says "{strong[0]}", but the source only says "{weak[0]}"'
            yield Objection(problem, firm=firm and not hedged)
        elif kind in (_CERTAINTY, _UNCONDITIONAL):
            yield Objection(f'says "{strong[0]}", which is stronger than the source', firm=False)


def _dropped_hedge(claim: str, sentence: str) -> Iterator[Objection]:
    if any(kind.search(claim) for kind in (HEDGE, _SOFTENER, _CAUTION)):
        return
    for clause in clauses(sentence):
        hedge = HEDGE.search(clause)
        if hedge and coverage(clause[hedge.end() :], claim) >= _SAME_MATTER:
            yield Objection(f'states as certain what the source says with "{hedge[0]}"', firm=False)


def _dropped_condition(claim: str, near: list[str]) -> Iterator[Objection]:
    sweeping = _UNCONDITIONAL.search(claim) and not CONDITION.search(claim)
    for sentence in near if sweeping else near[:1]:
        for condition in conditions(sentence):
            rest = sentence.replace(condition, " ")
            own = set(stems(CONDITION.sub("", condition))) - set(stems(rest))
            kept = len(own.intersection(stems(claim))) >= _SAME_MATTER * len(own)
            problem = f'drops the condition "{_shown(condition)}"'
            if sweeping and own and not _UNCONDITIONAL.search(sentence):
                yield Objection(problem, firm=not kept)
            elif not kept and not _CONDITIONAL_SENSE.search(claim) and coverage(rest, claim) >= _SAME_MATTER:
                yield Objection(problem, firm=coverage(claim, rest) >= 2 * _SAME_MATTER)


def conditions(sentence: str) -> list[str]:
    """Each condition, from its opening word to the next comma."""
    return [
        re.split(r"[,;:.)](?: |$)| then ", sentence[found.start() :])[0]
        for found in CONDITION.finditer(sentence)
    ]


def _shown(text: str) -> str:
    return clip(text, 160)
