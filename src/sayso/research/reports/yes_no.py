"""Yes or no for a closed question: it is restated as a sentence, which the verifier has to pass.

The grammar is English and rough. A question whose meaning would not survive it is left to a person.
"""

import re

from sayso.research.brief import Brief
from sayso.research.question import parts
from sayso.verify import Verdict, Verifier
from sayso.verify.exact.qualifiers import NEGATION, conditions, negatives
from sayso.verify.words import plain

_VERBS = "is|are|was|were|do|does|did|has|have|can|could|will|would|must|may|should|shall"
_CLOSED = re.compile(rf"(?P<verb>{_VERBS}) (?P<rest>.+)", re.IGNORECASE)
# "…? And do you rotate keys?" or "…? If so, is it tested?": one word cannot answer both.
_ANOTHER_CLOSED = re.compile(rf"(?i)(?:\b(?:and|also)|,) (?:{_VERBS}) [^?]*\?")
_CHOICE_OR_NEGATION = re.compile(r"\b(?:or|not|no|never)\b|n['’]t\b", re.IGNORECASE)
# "Is it tested?" is about another row, and whatever is tested would confirm it.
_POINTS_BACK = re.compile(r"(?:its|their|that)\b|(?:\S+ ){0,2}(?:it|they|them|this|these|those|such)\b")
_YOU, _US = re.compile(r"\byour?\b", re.IGNORECASE), re.compile(r"\b(?:we|us|our)\b")
_PRONOUN = re.compile(r"(?:we|i|there)\b", re.IGNORECASE)
_PREDICATE = re.compile(r" (?=(?:be|been|have|\w{2,}[^e\W]ed|kept|held|made|sent|taken|done|run|a|an)\b)")
_FIRST_NOUN = re.compile(r"(?:(?:the|our|a|an|all|each|every|any) )?\S+", re.IGNORECASE)
_ASKED_OF_US = {"you": "we", "your": "our"}


def is_closed(question: str) -> bool:
    return any(_CLOSED.fullmatch(part.typed) for part in parts(question))


def yes_or_no(question: str, brief: Brief, verifier: Verifier) -> str | None:
    """None unless exactly one plain closed question is asked, of a brief with no conflict or warning."""
    closed = [(it, found) for it in parts(question) if (found := _CLOSED.fullmatch(it.typed.rstrip("?. ")))]
    if len(closed) != 1 or brief.conflicts or brief.notes or not brief.sentences:
        return None
    part, found = closed[0]
    if part.typed in brief.unanswered or _ANOTHER_CLOSED.search(question) or not _is_plain(found["rest"]):
        return None
    affirmed, denied = _statements(found["verb"].lower(), found["rest"])
    evidence = "\n".join(f"{it.bullet} {it.text}".lstrip() for it in brief.sentences)
    yes = verifier.verify(affirmed, evidence)
    if not (yes.passed or yes.verdict is Verdict.CONTRADICTED):
        return None
    if (no := verifier.verify(denied, evidence)).passed == yes.passed:
        return None
    closest = (yes if yes.passed else no).support[0]
    said = evidence[closest.start : closest.end]
    if not _is_outright(said, brief, question):
        return None
    # The model takes "in Germany" to deny "in Ireland", though both may hold.
    return "yes" if yes.passed else "no" if NEGATION.search(plain(said)) or negatives(said) else None


def _is_outright(said: str, brief: Brief, question: str) -> bool:
    """Not if that sentence or its source only asks, as a blank form does, or has a condition of its own."""
    quotes = (citation.quote for it in brief.sentences if said in it.text for citation in it.citations)
    whole = plain(" ".join([said, *quotes]))
    return "?" not in whole and bool(conditions(question) or not conditions(whole))


def _is_plain(rest: str) -> bool:
    """As "you" becomes "we", "Can we audit your sites?" would be confirmed by "We audit our sites"."""
    has_two_parties = _YOU.search(rest) and _US.search(rest)
    return not (has_two_parties or _POINTS_BACK.match(rest) or _CHOICE_OR_NEGATION.search(rest))


def _statements(verb: str, rest: str) -> tuple[str, str]:
    """The sentences that a yes and a no would assert."""
    rest = _YOU.sub(lambda word: _ASKED_OF_US[word[0].lower()], rest)
    is_do = verb in ("do", "does")
    subject = _PRONOUN.match(rest) or (None if is_do else _PREDICATE.search(rest) or _FIRST_NOUN.match(rest))
    if subject is None:  # With "do", the words are already in a statement's order.
        return _sentence(rest), f"It is not true that {rest}."
    before, after = rest[: subject.end()], rest[subject.end() :]
    return _sentence(f"{before} {'' if is_do else verb} {after}"), _sentence(f"{before} {verb} not {after}")


def _sentence(words: str) -> str:
    return " ".join(f"{words[0].upper()}{words[1:]}".split()) + "."
