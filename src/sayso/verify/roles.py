"""Swapped roles: every word is in the evidence, but two things have changed places."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from sayso.core.text import clip
from sayso.verify.findings import Objection, Verdict
from sayso.verify.quantities import quantities
from sayso.verify.words import any_of, stem

_TOKEN = re.compile(r"#[^#]+#|\w+(?:[-_.]\w+)*|[,;](?= )")
_CONTRAST = re.compile("; |, (?:whereas|while) ")
_BREAKS = {",", ";", "and", "or", "but", "while", "whereas", "though", "although"}
# With one of these between them, two things can stand in either order and mean the same.
_REORDERING = any_of(
    """by, from, of, with, between, on, in, at, for, is, are, was, were, be, been, when, if, after,
    before, which, that, whose, as, s"""
)


@dataclass(frozen=True)
class _Term:
    """A stem, an identifier or a figure that occurs once."""

    position: int
    clause: int
    sentence: int
    exact: bool


class _Layout:
    def __init__(self, sentences: list[str]) -> None:
        self.tokens: list[str] = []
        found, clause = [], 0
        for number, sentence in enumerate(sentences):
            for token in _TOKEN.findall(_with_figures_marked(sentence.lower()) + ", "):
                clause += token in _BREAKS
                if key := "" if token in _BREAKS else stem(token) if token.isalpha() else token:
                    found.append((key, _Term(len(self.tokens), clause, number, not token.isalpha())))
                self.tokens.append(token)
        counts = Counter(key for key, _ in found)
        self.terms = {key: term for key, term in found if counts[key] == 1}

    def keeps_order(self, keys: list[str]) -> bool:
        """Whether these terms share a clause in which their order is their meaning."""
        terms = [self.terms[key] for key in keys]
        first, last = min(term.position for term in terms), max(term.position for term in terms)
        one_clause = len({term.clause for term in terms}) == 1
        return one_clause and not _REORDERING.search(" ".join(self.tokens[first:last]))


def objections(claim: str, near: list[str]) -> Iterator[Objection]:
    ours, theirs = _Layout(_CONTRAST.split(claim)), _Layout(near)
    shared = [key for key in ours.terms if key in theirs.terms][:40]
    problem = f'swaps two things around: the source says "{clip(" ".join(near), 240)}"'
    if _reversed(ours, theirs, shared):
        yield Objection(problem, Verdict.CONTRADICTED)
    for here, there in (("clause", "clause"), ("clause", "sentence"), ("sentence", "sentence")):
        table: defaultdict[tuple[int, int], list[_Term]] = defaultdict(list)
        for key in shared:
            table[getattr(ours.terms[key], here), getattr(theirs.terms[key], there)].append(ours.terms[key])
        for firm in _trades(table):
            if firm or there == "clause":
                yield Objection(problem, Verdict.CONTRADICTED, firm)


def _with_figures_marked(text: str) -> str:
    text = text.replace("#", " ")
    for figure in reversed([one for one in quantities(text) if not one.loose]):
        label = figure.number if isinstance(figure.number, str) else f"{figure.value:g}"
        text = f"{text[: figure.start]} #{label}# {text[figure.end :]}"
    return text


def _reversed(ours: _Layout, theirs: _Layout, shared: list[str]) -> bool:
    """Whether "X does Y" has become "Y does X"."""
    return any(
        theirs.terms[x].position > theirs.terms[middle].position > theirs.terms[y].position
        and ours.keeps_order([x, middle, y])
        and theirs.keeps_order([x, middle, y])
        for x, middle, y in combinations(shared, 3)
    )


def _trades(table: defaultdict[tuple[int, int], list[_Term]]) -> Iterator[bool]:
    """Each "X has A, and Y has B" become "X has B, and Y has A", and whether it is beyond doubt.

    The table has shared terms by their part of the claim and their part of the source. A faithful claim
    fills a diagonal of it, and a trade fills a square.
    """
    for (a, p), (b, q) in combinations(sorted(table), 2):
        if a != b and p != q:
            diagonal = (table[a, p], table[b, q])
            sizes = sorted(map(len, (*diagonal, table[a, q], table[b, p])))
            if sizes[0]:
                yield sizes[0] > 1 or all(any(term.exact for term in cell) for cell in diagonal)
            elif sizes[1] > 1 and p > q:
                yield False
