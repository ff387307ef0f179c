"""Setting chosen excerpts out as claims that read well away from their documents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from sayso.documents.passages import BlockKind
from sayso.research import cues
from sayso.research.brief import count_words
from sayso.research.drafts import Claim
from sayso.research.excerpts import Excerpt, Form
from sayso.research.question import Question, Shape
from sayso.research.quoting import ELLIPSIS, QUALIFIER
from sayso.research.signals import Wording, stems_of

_PRONOUN = re.compile(
    r"\(.*\)$"  # A whole sentence in brackets qualifies the one before it.
    r"|(?:(?:However|Also|Then|But|And),? )?(?i:he|she|they|his|her|their|its|otherwise"
    r"|such as|for example|er|it(?!(?:['’]s| is| was| can be| may be)(?: \w+){1,3} (?:to|that|for)\b)"
    r"|(?:this|that|these|those)(?=['’]s| (?:is|are|was|were|will|would|can|could|should|may|might|has"
    r"|have|means|also|helps|allows)\b))\b"
)
_DEMONSTRATIVE = re.compile(r"(?:This|These|The alert)\b")
# Where a sentence may be cut: at a pause or, in text that has none, every dozen words.
_PAUSE = re.compile(r"(?:[^\s,;:]+[,;:]?\s+(?<![,;:]\s)){0,11}\S+\s+")
_MOST_CUTS = 40
_FRAGMENT_WORDS = 4
_LONGEST_PREFIX = 20
_LONGEST_LABEL = 10


def cost(excerpt: Excerpt) -> int:
    """The most words that it can take in a brief, its mark and bullet included."""
    return count_words(_claim(excerpt, alone=True).text) + 1 + excerpt.is_listed


def leans_on(excerpt: Excerpt) -> list[Excerpt]:
    """What must come before it: the sentences back to the one that names its subject."""
    before = excerpt.before
    if not before or before.form is not Form.SENTENCE or not _PRONOUN.match(excerpt.text):
        return []
    return [] if _is_about_heading(before) else [*leans_on(before)[-1:], before]


def shortened(excerpt: Excerpt, wording: Wording, span: str | None) -> list[Excerpt]:
    """Runs of an overlong sentence's clauses that drop no qualifier, those that answer best first."""
    if len(excerpt.quotes) != 1 or excerpt.form is not Form.SENTENCE:
        return []
    whole = excerpt.quotes[0]
    cuts = [0, *(found.end() for found in _PAUSE.finditer(whole)), len(whole)]
    runs = []
    for start, end in combinations(cuts[:: len(cuts) // _MOST_CUTS + 1], 2):
        quote = whole[start:end].strip(",;: ")
        if count_words(quote) > _FRAGMENT_WORDS and not QUALIFIER.search(f"{whole[:start]} {whole[end:]}"):
            text = f"{ELLIPSIS * (start > 0)}{' '.join(quote.split())}{ELLIPSIS * (end < len(whole))}"
            runs.append(replace(excerpt, text=text, quotes=(quote,)))
    covered = {run: wording.covered(run.text, excerpt.hit.language) for run in runs}
    telling = (run for run in runs if (span in run.text if span else covered[run]))
    return sorted(telling, key=lambda run: (-covered[run], -run.words))


def claims(chosen: Sequence[Excerpt], spare: int, question: Question) -> list[Claim]:
    """The answer's passage, then each other one as it was written. Spare words go to headings that help."""
    by_passage: dict[str, list[Excerpt]] = {}
    for excerpt in chosen:
        by_passage.setdefault(excerpt.hit.id, []).append(excerpt)
    found = []
    for number, chosen_here in enumerate(by_passage.values()):
        group = sorted(chosen_here, key=lambda e: e.place) if number else _in_order(chosen_here)
        first, *rest = _set_out(group)
        heading = _subject(group[0])
        is_bare = first.text == group[0].text and not first.bullet
        if (
            is_bare
            and count_words(heading) <= min(spare, _LONGEST_LABEL)
            and _helps(heading, group[0], question)
        ):
            first, spare = _prefixed(group[0], heading, ()), spare - count_words(heading)
        found += [first, *rest]
    return found


def _helps(heading: str, excerpt: Excerpt, question: Question) -> bool:
    """Whether a heading says what the excerpt is about, where neither it nor its mark does."""
    language = excerpt.hit.language
    told = set(stems_of(f"{excerpt.hit.source} {excerpt.hit.title} {excerpt.text}", language))
    news = set(stems_of(heading, language)) - told
    asked = set(stems_of(question.text, language))
    return (
        bool(news) if question.shape is Shape.SUMMARY else len(news & asked) >= max(1, len(told & asked) / 2)
    )


def _in_order(group: Sequence[Excerpt]) -> list[Excerpt]:
    """The first chosen leads, with what directly follows it. Steps and items keep their order."""
    ordered = sorted(group, key=lambda excerpt: excerpt.place)
    if group[0].block.kind is BlockKind.STEP:
        return ordered
    leading = [
        excerpt for excerpt in ordered if excerpt.is_sibling_of(group[0]) and excerpt.place < group[0].place
    ]
    leading.append(group[0])
    for excerpt in ordered:
        follows = (
            excerpt.before == leading[-1] or excerpt.parent in leading or excerpt.is_sibling_of(group[0])
        )
        if follows and excerpt.place > group[0].place:
            leading.append(excerpt)
    return [*leading, *(excerpt for excerpt in ordered if excerpt not in leading)]


def _set_out(group: Sequence[Excerpt]) -> Iterator[Claim]:
    bullets = _bullets(group)
    for index, excerpt in enumerate(group):
        introduced = excerpt.parent in group[:index] if excerpt.parent else index > 0
        claim = _claim(excerpt, alone=not introduced and excerpt.before not in group[:index])
        yield replace(claim, bullet=bullets.get(excerpt, ""))


def _bullets(group: Sequence[Excerpt]) -> dict[Excerpt, str]:
    """Steps keep the numbers of their passage, so a gap shows. Items get a dash only under their lead-in."""
    steps = [e for e in group if e.block.kind is BlockKind.STEP and e.opens_block]
    bullets = {e: "-" for e in group if e.is_listed and e.opens_block and e.parent in group}
    for step in steps if len(steps) > 1 else ():
        siblings = [
            b for b in step.hit.passage.blocks if (b.kind, b.depth) == (BlockKind.STEP, step.block.depth)
        ]
        bullets[step] = f"{siblings.index(step.block) + 1}."
    return bullets


def _claim(excerpt: Excerpt, alone: bool) -> Claim:
    return _prefixed(excerpt, *(_context(excerpt) if alone else ("", ())))


def _prefixed(excerpt: Excerpt, prefix: str, quoted: tuple[str, ...]) -> Claim:
    joint = "\n" if excerpt.text.startswith("```") else " "
    text = f"{prefix.rstrip('.,;: ')}:{joint}{excerpt.text}" if prefix else excerpt.text
    return Claim(text, (excerpt.hit.source,), (*quoted, *excerpt.quotes), excerpt.hit.id)


def _context(excerpt: Excerpt) -> tuple[str, tuple[str, ...]]:
    """What an excerpt needs before it to make sense alone, and the quote that this is, if any."""
    parent, text = excerpt.parent, excerpt.text
    is_fragment = excerpt.form is Form.CODE or (
        excerpt.form is Form.SENTENCE
        and excerpt.opens_block
        and (excerpt.words <= _FRAGMENT_WORDS or (excerpt.is_listed and text[0].islower()))
    )
    if parent and parent.form is not Form.CAPTION:
        lead_in = " ".join(parent.quotes[0].split())
        if cues.NEGATION.search(lead_in) or (is_fragment and count_words(lead_in) <= _LONGEST_PREFIX):
            return lead_in, parent.quotes[:1]
    heading = _subject(excerpt)
    points_back = _PRONOUN.match(text) or (_DEMONSTRATIVE.match(text) and not excerpt.before)
    reversed_by_heading = (
        excerpt.is_listed and cues.NEGATION.search(heading) and not cues.NEGATION.search(text)
    )
    if not (is_fragment or points_back or reversed_by_heading or heading.startswith("`")):
        return "", ()
    in_passage = any(b.kind is BlockKind.HEADING and b.text == heading for b in excerpt.hit.passage.blocks)
    return (
        (heading, (heading,) if in_passage else ()) if count_words(heading) <= _LONGEST_PREFIX else ("", ())
    )


def _subject(excerpt: Excerpt) -> str:
    """The nearest heading that names something, which "Impact" or "Overview" does not."""
    hit = excerpt.hit
    named = (heading for heading in reversed(hit.passage.headings) if not _is_stock(heading))
    return next(named, hit.title if hit.title != Path(hit.path).stem else "")


def _is_stock(heading: str) -> bool:
    return count_words(heading) == 1 and any(cue.gives.match(heading) for cue in cues.SECTIONS)


def _is_about_heading(excerpt: Excerpt) -> bool:
    """Whether its subject is the section's own, so that the heading can stand in for it."""
    if not (subject := _subject(excerpt)):
        return False
    if _PRONOUN.match(excerpt.text) or _DEMONSTRATIVE.match(excerpt.text):
        return excerpt.before is None or _is_about_heading(excerpt.before)
    name = re.findall(r"\w+", re.sub(r"\(.*\)", "", subject).lower())
    opening = re.findall(r"\w+", excerpt.text.lower())[: len(name) + 2]
    return bool(name) and name[-1] in opening
