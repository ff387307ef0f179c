"""The report's planner: get the plan, propose a research run for each section, and end."""

import re
from collections.abc import Awaitable, Iterable

from sayso.core.budgets import Price, Usage
from sayso.core.failures import Failure
from sayso.core.model import Call, Model, ModelRequest, Reply, ToolResult, UserMessage
from sayso.core.text import DATA_RULE, as_data, clip
from sayso.research.check.llm_usage import ask_then, usage_of
from sayso.research.reports.plans.topic import MOST_SECTIONS
from sayso.research.reports.report import Kind, Request
from sayso.research.reports.results import PLAN, RESEARCH, Plan, plan_in

_INSTRUCTIONS = f"""You plan a report on the user's topic, from passages of their documents. Write up to \
{MOST_SECTIONS} short questions that the passages answer, in the order in which a reader needs them. Each \
must make sense alone, and no two may have the same answer. Write one a line, and nothing else. {DATA_RULE}"""
_QUESTION = re.compile(r"^[\W\d_]*(\w.{5,200}[?？])[*_\s]*$", re.MULTILINE)
_PASSAGE_CHARACTERS = 400


class ReportPlanner(Model):
    """An LLM is asked at most once, and only for a topic's questions."""

    def __init__(self, llm: Model | None, request: Request) -> None:
        self.name = (llm.name or type(llm).__name__) if llm else "local planner"
        self.price = llm.price if llm and request.kind is Kind.TOPIC else Price(0, 0)
        self._llm, self._topic = llm, request.title

    def respond(self, request: ModelRequest) -> Reply | Awaitable[Reply | Failure] | Failure:
        results = [message for message in request.messages if isinstance(message, ToolResult)]
        if not results:
            return Reply(calls=(Call(PLAN),), usage=Usage())
        plan = plan_in(results) or Plan()
        if results[-1].call.tool == RESEARCH:
            return _research([], Usage())
        if self._llm and plan.passages:
            return self._ask(self._llm, plan, request)
        return _research(_unanswered(plan), Usage())

    def _ask(
        self, llm: Model, plan: Plan, request: ModelRequest
    ) -> Reply | Awaitable[Reply | Failure] | Failure:
        shown = (
            f"{hit.heading_path}: {clip(hit.passage.body, _PASSAGE_CHARACTERS)}" for hit in plan.passages
        )
        message = UserMessage(f"Topic: {self._topic}\n\n" + as_data("\n".join(shown)))
        asked = ModelRequest((message,), _INSTRUCTIONS, max_output_tokens=request.max_output_tokens)

        def proposed(answer: Reply | Failure) -> Reply | Failure:
            if isinstance(answer, Failure):
                return answer
            questions = [" ".join(line.split()) for line in _QUESTION.findall(answer.text)]
            return _research(questions[:MOST_SECTIONS] or _unanswered(plan), usage_of(asked, answer))

        return ask_then(llm, asked, proposed)


def _unanswered(plan: Plan) -> list[str]:
    kept = {research.section.question for research in plan.kept}
    return [heading.question for heading in plan.headings if heading.question not in kept]


def _research(questions: Iterable[str], usage: Usage) -> Reply:
    """A question that stands twice is asked once. With none left, the check writes the report."""
    calls = tuple(Call(RESEARCH, {"request": question}) for question in dict.fromkeys(questions))
    return Reply("" if calls else "Every section has ended.", calls, usage)
