"""Request bodies. An unknown field is refused, so a misspelt one is never silently dropped."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Base64Bytes, BaseModel, BeforeValidator, ConfigDict, Field

from sayso.core.errors import SaysoError
from sayso.core.events import Verdict
from sayso.core.statuses import RunStatus
from sayso.research.question import MAX_QUESTION_CHARACTERS
from sayso.research.reports.report import Questionnaire, Request
from sayso.research.reports.requests import request_for
from sayso.service.ops.affected import Scope

LONGEST_TEXT = 50_000

_RESERVED_ID = re.compile(r"(alert|save|redraft)-[0-9a-f]{12,}|gate-[0-9a-f]{32}-[0-9]+")


def _refuse_reserved_id(run_id: str | None) -> str | None:
    if _RESERVED_ID.fullmatch(run_id or ""):
        raise ValueError("the server makes ids of this form; choose another")
    return run_id


def _refuse_other_characters(content: object) -> object:
    """The decoder would drop them, and a damaged file would be stored."""
    if isinstance(content, str) and re.search(r"[^A-Za-z0-9+/=\s]", content):
        raise ValueError("it is not standard Base64; encode the file with `+` and `/`, and no prefix")
    return content


Name = Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=200)]
Text = Annotated[str, Field(pattern=r"\S", max_length=LONGEST_TEXT)]
Reason = Annotated[str, Field(max_length=2000)]
NewId = Annotated[
    str | None,
    Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._:@-]{0,199}$",
        description="Your own name for the run. The same request with it returns that run.",
    ),
    AfterValidator(_refuse_reserved_id),
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Question(_Body):
    question: Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)]
    collection: Name | None = None
    conversation: Name | None = None
    run_id: NewId = None


class QuestionFile(_Body):
    name: Annotated[Name, Field(description="Its extension names its format.")]
    content: Annotated[
        Base64Bytes, BeforeValidator(_refuse_other_characters), Field(description="The file, in Base64.")
    ]


class NewUpload(QuestionFile):
    collection: Name | None = None


class UploadName(_Body):
    name: Name
    collection: Name | None = None


class Search(_Body):
    query: Text
    top: Annotated[int, Field(ge=1, le=50)] = 10
    collection: Name | None = None


class SourceName(_Body):
    source: Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=2000)]
    collection: Name | None = None


class NewReport(_Body):
    """One of `topic`, `questions` and `file` or, for an overview, none."""

    topic: str | None = None
    questions: list[str] | None = None
    file: QuestionFile | None = None
    collection: Name | None = None
    run_id: NewId = None

    def request(self) -> Request:
        if self.file and self.questions is not None:
            raise SaysoError("a report takes questions or a file, not both; leave one out")
        file = self.file and Questionnaire(self.file.name, self.file.content)
        return request_for(self.topic, file or self.questions)


class Refresh(_Body):
    run_id: NewId = None


class Check(_Body):
    draft: Text
    collection: Name | None = None


class Save(_Body):
    brief: Annotated[Name, Field(description="The id of a completed question or report of yours.")]
    name: Annotated[Name, Field(description="The file's name at the destination.")]
    destination: Name | None = None
    run_id: NewId = None


class Investigation(_Body):
    incident: Annotated[Text, Field(description="A description with a time, or an alert's JSON.")]
    source: Name | None = None
    at: Name | None = None
    run_id: NewId = None


class Alerts(BaseModel):
    """Alertmanager's webhook body. Its other fields are ignored."""

    alerts: list[dict[str, Any]]


class Start(_Body):
    agent: Name
    input: Text | None = None
    arguments: Annotated[dict[str, Any] | None, Field(description="For a `Gated` tool.")] = None
    conversation: Name | None = None
    run_id: NewId = None
    repeat_writes: Annotated[
        bool, Field(description="Let it ask approval for a write that its conversation has already made.")
    ] = False


class GateCall(_Body):
    gate: Name | None = None
    tool: Name
    arguments: dict[str, Any] = {}


class Cancellation(_Body):
    reason: Reason = ""


class UserAnswer(_Body):
    question_id: Annotated[Name, Field(description="The `id` of the run's `question` that was read.")]
    text: Text


class Review(_Body):
    useful: bool
    minutes: float = 0.0


class Decision(_Body):
    verdict: Verdict
    fingerprint: Annotated[Name, Field(description="The one in the preview that was read.")]
    reason: Reason = ""
    arguments: dict[str, Any] | None = None


class Switch(_Body):
    kind: Literal["tool", "group", "revision", "intake"]
    on: bool
    name: Annotated[str, Field(max_length=200)] = ""
    reason: Reason = ""


class Revocation(_Body):
    token: Annotated[Name | None, Field(description="Its id, never its secret.")] = None
    user: Name | None = None
    reason: Reason = ""


class Selection(_Body):
    """The runs of which all this is true."""

    runs: Annotated[list[Name], Field(max_length=500)] = []
    tool: Name | None = None
    group: Name | None = None
    token: Name | None = None
    revision: Name | None = None
    agent: Name | None = None
    owner: Name | None = None
    status: RunStatus | None = None
    since: AwareDatetime | None = None

    @property
    def scope(self) -> Scope:
        named = self.model_dump(mode="json", include=set(Selection.model_fields) - {"runs", "since"})
        return Scope(runs=tuple(self.runs), since=self.since.timestamp() if self.since else None, **named)


class Intervention(Selection):
    reason: Reason = ""


class Notice(Selection):
    message: Reason


class Settlement(_Body):
    run_id: Name
    applied: bool
    receipt: Any = None
    key: Annotated[Name | None, Field(description="That of the write which was looked up.")] = None


class Erasure(_Body):
    user: Name
    everywhere: bool = False
    reason: Reason = ""


class Problem(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Problem
