"""Swapped roles: every word is in the evidence, but two of them have changed places."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from sayso.core.text import clip
from sayso.verify.findings import Objection, Verdict
from sayso.verify.quantities import quantities
from sayso.verify.words import stem, words

_TOKEN = re.compile(r"\w+(?:[-_./]\w+)*|[,;.:](?= |$)")
_BREAKS = {",", ";", ".", "and", "but", "while", "whereas", "though", "although"}
# After these, the same meaning comes in the opposite order.
_INVERTING = {"by", "from", "of"}
_PASSIVE = re.compile(r"\b(?:is|are|was|were|be|been|being|gets?) (?:\w+ly )?\w+(?:ed|en|t)\b")


def objections(claim: str, near: str) -> Iterator[Objection]:
    ours, theirs = _terms(claim), _terms(near)
    shared = [term for term in _once(ours) if term in _once(theirs)]
    if _crossed(ours, theirs, shared):
        problem = f'pairs things up differently from the source, which says "{clip(near, 200)}"'
        yield Objection(problem, Verdict.CONTRADICTED)


def _terms(text: str) -> list[str]:
    """Stems, whole identifiers and figures, with "" where a clause ends."""
    for figure in reversed([one for one in quantities(text) if not one.loose]):
        label = re.sub(
            r"\W", "_", f"{figure.number if isinstance(figure.number, str) else round(figure.value, 6)}"
        )
        text = f"{text[: figure.start]}_{label}{text[figure.end :]}"
    terms = []
    for token in _TOKEN.findall(text):
        if token.lower() in _BREAKS:
            terms.append("")
        elif term := (
            stem(token.lower()) if len(words(token)) == 1 and token.isalpha() else token.lower().strip(":")
        ):
            terms.append(term)
    return terms


def _once(terms: list[str]) -> list[str]:
    return [term for term, count in Counter(terms).items() if term and count == 1]


def _crossed(ours: list[str], theirs: list[str], shared: list[str]) -> bool:
    """Whether two pairs that each share a clause in the source have traded partners."""
    here, there = _clause_numbers(ours), _clause_numbers(theirs)
    together = [(a, b) for a, b in combinations(shared, 2) if there[a] == there[b] and here[a] != here[b]]
    return any(
        there[a] != there[c] and {here[a], here[b]} == {here[c], here[d]}
        for (a, b), (c, d) in combinations(together, 2)
    )


def _clause_numbers(terms: list[str]) -> dict[str, int]:
    return {term: terms[:at].count("") for at, term in enumerate(terms)}
