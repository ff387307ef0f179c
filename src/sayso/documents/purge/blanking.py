"""Finding removed text in stored runs' JSON, and replacing it with `[erased]`.

Runs are read as plain JSON, so no agent is needed. What they retrieved is recognised by its shape:
a hit is an object with a `path` and a `passage`, and a citation one with a `path` and a `quote`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sayso import languages
from sayso.core.values import Json
from sayso.documents.passages import Block, BlockKind, Passage
from sayso.documents.purge import quotations
from sayso.documents.purge.quotations import BLANK, Quotations, Words

# Keys that are never blanked, since a run cannot be loaded without them.
_STRUCTURE = frozenset(
    ("id", "path", "paths", "source", "passage", "version", "brief", "tool", "kind", "verdict", "resource",
     "sha256", "image_bytes")
)  # fmt: skip
# Keys whose values quote a document, so even a one-word line is blanked if it matches.
_EXCERPTS = frozenset(
    ("text", "cells", "headers", "headings", "title", "lines", "answer", "quote", "quotes", "query",
     "queries", "word", "stem")
)  # fmt: skip
_CITATION_MARK = re.compile(r" \[[^\]\n]+\]")
_WRITTEN_BY_THE_MODEL = ("reply", "problems")


@dataclass(frozen=True)
class Removed:
    """The sentences to blank: in any run, and in those that retrieved them."""

    anywhere: Quotations
    short: set[tuple[Words, Words]]
    """Those of briefs that are not distinctive, such as "No.", each with a source that it cited."""
    by_run: dict[object, set[Words]]
    is_purged: Callable[[str], bool]
    """Whether a path is being purged. Text that a run got only from other files stays."""

    def blanked(self, run: object, payloads: list[Json]) -> Json:
        own = self.by_run.get(run, set())
        kept = self.anywhere.whole_in("\n".join(self._from_other_files(payloads)))
        kept = (kept | self._not_copied(payloads)) - own
        new = quotations.rewritten(payloads, partial(self._blanked, own, kept))
        if new != payloads:
            # A report's questionnaire is a whole file, in Base64. It goes with any of its questions.
            for old, now in zip(_requests(payloads), _requests(new), strict=False):
                now["questionnaire"] = old["questionnaire"] if now["headings"] == old["headings"] else None
        return new

    def _not_copied(self, payloads: list[Json]) -> set[Words]:
        """A run that copied a short sentence has it as a brief does: with its citation, or its mark."""
        if not (wanted := {one for one, _ in self.short}):
            return set()
        copied = short_in_briefs(payloads, wanted) & self.short
        for text in quotations.strings(payloads):
            if marks := set(map(quotations.words, _CITATION_MARK.findall(text))):
                said = quotations.sentences(_CITATION_MARK.sub("\n", text))
                cited = ((one, source) for one, source in self.short if source in marks)
                # Other words may lead up to it, as they do to the reason for a conflict.
                copied |= {
                    (one, source) for one, source in cited if any(it[-len(one) :] == one for it in said)
                }
        return wanted - {one for one, _ in copied}

    def _from_other_files(self, payloads: list[Json]) -> Iterator[str]:
        for one in quotations.objects(payloads):
            is_a_source = (_is_hit(one) or "quote" in one) and isinstance(one.get("path"), str)
            if is_a_source and Path(one["path"]).is_absolute() and not self.is_purged(one["path"]):
                yield from quotations.strings(one, leaving=_STRUCTURE)

    def _blanked(self, own: set[Words], kept: set[Words], key: str, text: str) -> str:
        if key in _STRUCTURE:
            return text
        if own and key in _EXCERPTS:
            lines = text.split("\n")
            text = "\n".join(BLANK if quotations.words(line) in own else line for line in lines)
        return self.anywhere.blanked(text, kept)


def sentences_of(passage: Passage) -> set[Words]:
    texts = [*passage.headings, *(text for block in passage.blocks for text in (block.text, block.labelled))]
    return set().union(*map(quotations.sentences, texts))


def retrieved(payloads: list[Json], is_stale: Callable[[str, str], bool]) -> set[Words]:
    """The sentences of the hits for which `is_stale(path, version)` holds."""
    found = _quoted_from_listed_files(payloads, is_stale)
    for hit in filter(_is_hit, quotations.objects(payloads)):
        if is_stale(hit["path"], hit.get("version", "")):
            passage, title = hit["passage"], {hit.get("title", "")} - {Path(hit["path"]).stem}
            rows = (
                Block(BlockKind.ROW, block["text"], cells=(*block["cells"],), headers=(*block["headers"],))
                for block in passage["blocks"]
            )
            found |= sentences_of(Passage((*passage["headings"], *title), (*rows,)))
    return found


def _quoted_from_listed_files(payloads: list[Json], is_stale: Callable[[str, str], bool]) -> set[Words]:
    """A report holds its sections' citations without their hits, and lists each file's version."""
    found = list(quotations.objects(payloads))
    listed = (one for one in found if one.keys() == {"path", "version"})
    stale = {
        one["path"]
        for one in listed
        if all(isinstance(it, str) for it in one.values()) and is_stale(one["path"], one["version"])
    }
    quotes = (
        one["quote"] for one in found if isinstance(one.get("quote"), str) and str(one.get("path")) in stale
    )
    return set().union(*map(quotations.sentences, quotes))


def from_runbooks(payloads: list[Json], is_purged: Callable[[list[str]], bool]) -> set[Words]:
    """Sentences from purged runbooks. An investigation names these only in its settings."""
    found = list(quotations.objects(payloads))
    if not any(isinstance(one.get("runbooks"), list) and is_purged(one["runbooks"]) for one in found):
        return set()
    sections = [one for one in found if one.get("kind") == "runbook" and "lines" in one]
    texts = (text for one in sections for text in (*one["lines"], *one["subject"].split(" > ")))
    return set().union(*map(quotations.sentences, texts))


def derived(payloads: list[Json], removed: set[Words]) -> set[Words]:
    """Text that a run derived from removed sentences: fragments, and a model's paraphrases."""
    found = list(quotations.objects(payloads))
    passages = [text for hit in filter(_is_hit, found) for text in _texts(hit)]
    kept = {one for text in passages for one in quotations.sentences(text)} - removed
    kept = {one for one in kept if not _is_in(one, removed)}

    def is_gone(text: str) -> bool:
        return any(_is_in(one, removed) and not _is_in(one, kept) for one in quotations.sentences(text))

    made = {quotations.words(cell) for one in found for cell in _excerpts(one) if is_gone(cell)}
    for sentence in filter(_is_cited, found):
        parts = _cited_sentences(sentence)
        if not any(is_gone(citation["quote"]) for citation in sentence["citations"]):
            kept |= parts
        else:
            made |= {part for part in parts if not _is_in(part, kept)}
    started = (one for one in found if isinstance(one.get("input"), str))
    inputs = (text for one in started for text in (one["input"], *(q for q, _ in one.get("earlier") or ())))
    sections = (one["question"] for one in found if isinstance(one.get("question"), str))
    asked = map(quotations.words, (*inputs, *sections))
    unique = _vocabulary(removed) - _vocabulary([*kept, *asked])
    terms = (
        one for one in found if "stem" in one and unique.intersection(quotations.words(str(one.get("word"))))
    )
    made |= {quotations.words(str(term[form])) for term in terms for form in ("word", "stem")}
    return made | {one for one in _by_the_model(payloads) if unique.intersection(one) and one not in kept}


def short_in_briefs(payloads: list[Json], removed: set[Words]) -> set[tuple[Words, Words]]:
    """The removed sentences of briefs that are not distinctive, each with a source that it cites."""
    return {
        (sentence, quotations.words(str(citation.get("source", ""))))
        for cited in filter(_is_cited, quotations.objects(payloads))
        for sentence in _cited_sentences(cited) & removed
        if not quotations.is_distinctive(sentence)
        for citation in cited["citations"]
    }


def _requests(payloads: list[Json]) -> list[dict[str, Json]]:
    return [one for one in quotations.objects(payloads) if "questionnaire" in one and "headings" in one]


def _texts(hit: dict[str, Json]) -> list[str]:
    return [*hit["passage"]["headings"], *(block["text"] for block in hit["passage"]["blocks"])]


def _by_the_model(payloads: list[Json]) -> Iterator[Words]:
    for payload in payloads:
        written = [payload.get(field) for field in _WRITTEN_BY_THE_MODEL] if isinstance(payload, dict) else []
        for text in quotations.strings(written, leaving=_STRUCTURE):
            yield from quotations.sentences(_CITATION_MARK.sub("\n", text))


def _excerpts(one: dict[str, Json]) -> list[str]:
    """A row's cells, a brief's short answer, and a quote that may be part of a sentence."""
    values = [
        one.get("answer"),
        one.get("quote"),
        *(one["cells"] if "headers" in one and "cells" in one else ()),
    ]
    return [value for value in values if isinstance(value, str) and value]


def _vocabulary(sentences: Iterable[Words]) -> set[str]:
    words = {word for sentence in sentences for word in sentence}
    return {word for word in words if len(word) > 1 and not languages.is_stop_word(word, languages.ENGLISH)}


def _is_in(part: Words, sentences: Iterable[Words]) -> bool:
    return any(f" {' '.join(part)} " in f" {' '.join(sentence)} " for sentence in sentences)


def _is_hit(one: dict[str, Json]) -> bool:
    return "path" in one and isinstance(one.get("passage"), dict) and "blocks" in one["passage"]


def _is_cited(one: dict[str, Json]) -> bool:
    """Whether the object is a brief's sentence or conflict, with citations."""
    citations = one.get("citations")
    return isinstance(citations, list) and all(isinstance(c, dict) and "quote" in c for c in citations)


def _cited_sentences(cited: dict[str, Json]) -> set[Words]:
    return quotations.sentences(str(cited.get("text") or cited.get("reason") or ""))
