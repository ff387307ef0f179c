"""A sentence's parts, so that an invented half cannot ride on a true one."""

import re

from sayso.verify.words import stems

_JOINT = re.compile(
    r"[;:] | [-–—]+ |(?:, | )(?:and(?: then)?|but|because(?: of)?|since|so that|due to|thanks to|owing to"
    r"|whereas|in order to|as well as|plus|before|after|while|which) |, (?:as|so|then|who) |, "
)
_MOST_PARTS = 2  # Each costs a call of the model.
_PRONOUN = re.compile(r"(?:It|They|He|She)\b")
_SUBJECT = re.compile(
    r"((?:(?:The|A|An|Our) (?:[\w-]+ ){1,3}?)|(?:[A-Z`][\w`.-]* )+(?:[a-z]+ )??)"
    r"(?:is|are|was|were|has|have|can|does|do|will|must|may|[a-z]+(?:s|ed))\b"
)


def novel_parts(claim: str, source: str) -> list[str]:
    """The parts of a claim of several whose words are mostly not the source's, the most novel first."""
    parts, known = [part.strip(" .") for part in _JOINT.split(claim)], set(stems(source))
    counts = {part: (len(set(stems(part)) - known), len(set(stems(part)))) for part in parts}
    novel = [part for part, (new, total) in counts.items() if total > 1 and 2 * new > total]
    return sorted(novel, key=lambda part: -counts[part][0])[:_MOST_PARTS] if len(parts) > 1 else []


def with_subject(claim: str, before: str) -> str:
    """The claim with its opening pronoun replaced by the subject of the sentence before, if that is plain."""
    pronoun, subject = _PRONOUN.match(claim), _SUBJECT.match(before)
    impersonal = re.match(r"It (?:is|was|may be|can be) (?:not )?\w+ (?:to|that)\b", claim)
    if not pronoun or not subject or impersonal or not stems(subject[1]):
        return claim
    return subject[1].rstrip() + claim[pronoun.end() :]
