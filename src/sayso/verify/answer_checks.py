"""Verifying any agent's answer: as a check that asks for a revision, or a guardrail that blocks."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from sayso.core.text import clip
from sayso.core.values import Json, as_text
from sayso.runtime.checks import Check, Draft, Revise
from sayso.verify.findings import Evidence
from sayso.verify.statements import statements
from sayso.verify.verifier import Verifier

Passages: TypeAlias = Sequence[Evidence | str]
Grounds: TypeAlias = Passages | Callable[[str], Passages]
"""Passages, or a function that finds them for a sentence."""


def require_support(evidence: Grounds | None = None, *, verifier: Verifier | None = None) -> Check:
    """A completion check: each sentence must follow from `evidence`, by default the run's tool results."""

    def sentences_are_supported(draft: Draft) -> Revise | None:
        grounds = _results(draft) if evidence is None else evidence
        problems = list(_problems(draft.text, grounds, verifier or Verifier()))
        return Revise(problems) if problems else None

    return sentences_are_supported


def support_guardrail(evidence: Grounds, *, verifier: Verifier | None = None) -> Callable[[str], str | None]:
    """An output guardrail that blocks an answer with a sentence that does not follow from `evidence`."""

    def answer_is_supported(text: str) -> str | None:
        # The reason reaches the reader, so it must not repeat what was blocked.
        failed = any(_problems(text, evidence, verifier or Verifier()))
        return "a sentence of the answer is not supported by the evidence" if failed else None

    return answer_is_supported


def _problems(text: str, grounds: Grounds, verifier: Verifier) -> Iterator[str]:
    before = ""
    for sentence in (each.text for each in statements(text)):
        finding = verifier.verify(
            sentence, grounds(sentence) if callable(grounds) else grounds, before=before
        )
        if not finding.passed:
            yield f'"{clip(sentence, 200)}" {finding.problem}'
        before = sentence


def _results(draft: Draft) -> list[Evidence]:
    """What each call returned. Its arguments are the model's own words, and so no evidence."""
    return [
        Evidence("\n".join(_lines(result.value)), source=result.call.tool)
        for result in draft.results
        if result.failure is None
    ]


def _lines(value: Json, label: str = "") -> Iterator[str]:
    """A JSON value as lines that a model of prose can read, with each record's fields kept together."""
    if isinstance(value, list):
        for item in value:
            yield from _lines(item, label)
    elif isinstance(value, dict):
        nested = {key: item for key, item in value.items() if isinstance(item, list | dict)}
        yield label + "; ".join(f"{key}: {as_text(item)}" for key, item in value.items() if key not in nested)
        for key, item in nested.items():
            yield from _lines(item, f"{label}{key}: ")
    else:
        yield label + as_text(value)
