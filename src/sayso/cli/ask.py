"""`sayso ask`: a cited brief from a person's documents."""

import secrets
import sys
from typing import TYPE_CHECKING

import click

from sayso import settings
from sayso.cli.options import answering_options, filter_options, json_option
from sayso.cli.output.batch import answer_lines
from sayso.cli.output.runs import exit_for
from sayso.cli.output.terminal import ProgressBars, say, say_json, tell
from sayso.core.errors import SaysoError
from sayso.core.principal import Principal

if TYPE_CHECKING:
    from sayso.core.events import Event
    from sayso.core.result import Run
    from sayso.documents.filters import Filters
    from sayso.service.documents import Documents


@click.command()
@click.argument("arguments", nargs=-1, required=True, metavar="QUESTION PATH...")
@answering_options
@click.option("--continue", "follows", is_flag=True, help="Follow up your last question; PATH is optional.")
@click.option("-i", "--interactive", is_flag=True, help="Take no QUESTION, and prompt for one after another.")
@click.option("--run-id", help="Name the run. Asking again under that name returns or resumes it.")
@click.option("--save", metavar="FILE", help="Save the brief as .md, .html or .docx, once approved.")
@filter_options
@json_option
def ask(
    arguments: tuple[str, ...],
    model: str | None,
    judge: str | None,
    words: int,
    follows: bool,
    interactive: bool,
    run_id: str | None,
    save: str | None,
    filters: "Filters",
    as_json: bool,
) -> None:
    """Answer QUESTION from your documents, with a source for every sentence.

    Each PATH is a file, a folder or a collection's name. With - for QUESTION, read JSON Lines of
    {id, question} from stdin and write one result a line.
    """
    if not interactive and arguments[0] != "-":
        _load_models_ahead(arguments[0])

    from sayso.documents.filters import Filters
    from sayso.research.agent import last_conversation
    from sayso.research.question import clean_question
    from sayso.service.documents import Documents
    from sayso.service.results.briefs import answer_as_json

    question, paths = (None, arguments) if interactive else (clean_question(arguments[0]), arguments[1:])
    conversation, earlier_paths, earlier_filters = (
        last_conversation() if follows else (_new_conversation(run_id), (), None)
    )
    if earlier_filters and not paths and filters == Filters():
        filters = earlier_filters
    if not (paths := paths or earlier_paths):
        raise SaysoError('say where to look, as in: sayso ask "how do I restore a backup?" ./docs')
    if (save is not None or run_id) and question in (None, "-"):
        raise SaysoError("--save and --run-id take one question; give it as the first argument")
    if save is not None:
        from sayso.cli import saving
        from sayso.service.saving import require_target

        require_target(save)
    me, on_event = settings.local_principal(), None if question in (None, "-") else _tell_stage
    documents = Documents(
        paths,
        me.tenant,
        ProgressBars(),
        filters=filters,
        on_event=on_event,
        model=model,
        judge=judge,
        words=words,
    )
    if question is None:
        _prompt_loop(documents, me, conversation, as_json)
    elif question == "-":
        documents.prepare()
        answer_lines("question", lambda row: answer_as_json(documents.ask(me, row["question"])))
    else:
        run = documents.ask(me, question, run_id=run_id, conversation=conversation)
        if save is None or not as_json:
            _show(run, as_json)
        if save is not None:
            saving.save(run, save, as_json)
        exit_for(run.status)


def _load_models_ahead(question: str) -> None:
    """The models take as long to load as the rest of Sayso takes to import, so the two go side by side."""
    from sayso import languages
    from sayso.models.local import LocalModels

    if languages.detect(question) == languages.ENGLISH:
        LocalModels().load_ahead()


def _new_conversation(run_id: str | None) -> str:
    """The conversation id comes from the run id, so that repeating a named run is the same request."""
    return f"ask-{run_id or secrets.token_hex(6)}"


def _tell_stage(event: "Event") -> None:
    from sayso.research.stages import stage_of

    if stage := stage_of(event):
        tell("{:<7}{}".format(*stage))


def _show(run: "Run", as_json: bool) -> None:
    from sayso.service.results.briefs import answer_as_json

    if as_json:
        say_json(answer_as_json(run))
    else:
        say(run.text)
        if run.spent.tokens:
            cost = f"cost {run.spent.cost:.4f}" if run.spent.cost else "no price set"
            tell(f"spent  {run.spent.tokens:,} tokens, {cost}")


def _prompt_loop(documents: "Documents", me: Principal, conversation: str, as_json: bool) -> None:
    documents.prepare()
    tell("Ask a question, then follow it up. An empty line ends the conversation.")
    while True:
        click.echo("\n? ", nl=False, err=True)
        if not (question := sys.stdin.readline().strip()):
            return
        try:
            _show(documents.ask(me, question, conversation=conversation), as_json)
        except SaysoError as error:
            tell(f"sayso: {error}")
