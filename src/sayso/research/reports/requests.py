"""Making a `Request` from what a user gives. Whatever is wrong with it is refused here, before any work."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TypeAlias

from sayso.core.errors import SaysoError
from sayso.core.text import clip, storable
from sayso.research.question import clean_question
from sayso.research.reports import questionnaires
from sayso.research.reports.report import Heading, Kind, Questionnaire, Request

MOST_QUESTIONS = 1000
# The file is stored with the run.
LARGEST_FILE = 5_000_000

_FOLLOWS_UP = re.compile(r"if (?:yes|so|no|not)\b", re.IGNORECASE)

Questions: TypeAlias = Sequence[str] | Questionnaire | str | os.PathLike[str]
"""The questions themselves, a file that holds them, or its path."""


def request_for(topic: str | None = None, questions: Questions | None = None) -> Request:
    """With neither a topic nor questions, it is for an overview."""
    if topic is not None and questions is not None:
        raise SaysoError("a report is on a topic or on questions, not both; leave one out")
    if topic is not None:
        return Request(Kind.TOPIC, clean_question(topic))
    if questions is None:
        return Request(Kind.OVERVIEW, "Overview")
    if isinstance(questions, str | os.PathLike):
        questions = _opened(Path(questions))
    if isinstance(questions, Questionnaire):
        return _from_file(replace(questions, name=clip(storable(PurePath(questions.name).name), 200)))
    return Request(Kind.QUESTIONS, "Answers", _checked("the list", (Heading(it, it) for it in questions)))


def _opened(path: Path) -> Questionnaire:
    try:
        with Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111 - pathlib raises on `~$a`
            return Questionnaire(path.name, file.read(LARGEST_FILE + 1))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise SaysoError(f"{path}: cannot be opened ({cause}); name a file of questions") from error


def _from_file(file: Questionnaire) -> Request:
    if len(file.content) > LARGEST_FILE:
        raise SaysoError(f"{file.name}: is over {LARGEST_FILE // 10**6} MB; save a copy without its pictures")
    found, notes = questionnaires.read(file)
    return Request(Kind.QUESTIONS, f"Answers to {file.name}", _checked(file.name, found), file, notes)


def _checked(where: str, given: Iterable[Heading]) -> tuple[Heading, ...]:
    """A follow-up such as "If yes, how often?" means nothing alone, so it is asked with its question."""
    headings: list[Heading] = []
    lead = ""
    for number, heading in enumerate(given, start=1):
        if number > MOST_QUESTIONS:
            raise SaysoError(f"{where}: has over {MOST_QUESTIONS:,} questions; split it")
        try:
            title, alone = clean_question(heading.title), clean_question(heading.question)
            question = clean_question(f"{lead} {title}") if _FOLLOWS_UP.match(title) else (lead := alone)
        except SaysoError as error:
            raise SaysoError(f"{where}, question {number}: {error}") from error
        headings.append(replace(heading, title=title, question=question))
    if not headings:
        raise SaysoError(f'{where}: holds no questions; write one a line, or in a column headed "Question"')
    return tuple(headings)
