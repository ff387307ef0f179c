"""The `sayso` command. Subcommands import their dependencies only when they run."""

import atexit
import gc
import os
import sys
from importlib import import_module

import click

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.core.text import printable

# Command name -> the module that defines it, in the order that `--help` lists them.
COMMANDS: dict[str, str] = {
    "ask": "ask",
    "report": "report",
    "check": "check",
    "investigate": "investigate",
    "search": "search",
    "index": "index",
    "collections": "collections",
    "models": "setup.models",
    "approvals": "approvals",
    "approve": "approvals",
    "reject": "approvals",
    "edit": "approvals",
    "questions": "questions",
    "answer": "questions",
    "runs": "runs",
    "show": "runs",
    "resume": "runs",
    "cancel": "runs",
    "eval": "eval",
    "dossier": "dossier",
    "serve": "serve",
    "tokens": "setup.tokens",
    "mcp": "mcp",
    "gate": "gate",
    "worker": "worker",
    "migrate": "setup.migrate",
    "ops": "ops",
    "trust": "setup.trust",
    "doctor": "setup.doctor",
    "completion": "setup.completion",
}

_READ_ONLY_COMMANDS = ("ask", "report", "check", "search", "investigate", "mcp")

EXIT_USAGE = 2
EXIT_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"sayso.cli.{COMMANDS[cmd_name]}"), cmd_name)
        for each in (command, *getattr(command, "commands", {}).values()):
            each.short_help = each.get_short_help_str(sys.maxsize)  # click would cut the sentence short.
        if "_SAYSO_COMPLETE" in os.environ:
            import_module("sayso.cli.setup.completion").add_completions(command)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--help` imports every command here, and click would turn Ctrl-C into exit 1."""
        try:
            return super().parse_args(ctx, args)
        except KeyboardInterrupt:
            sys.exit(EXIT_INTERRUPTED)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nsayso: interrupted; nothing is lost", err=True)
            sys.exit(EXIT_INTERRUPTED)
        except BrokenPipeError:
            raise
        except (SaysoError, OSError) as error:
            click.echo(f"sayso: {printable(str(error))}", err=True)
            sys.exit(EXIT_USAGE)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sayso")
@click.pass_context
def main(context: click.Context) -> None:
    """Cited, checked answers from your own documents.

    Try:  sayso ask "how do I restore a backup?" ./docs
    """
    if context.invoked_subcommand in _READ_ONLY_COMMANDS:
        context.with_resource(settings.any_store())
        # Freeing every module and model takes a fifth of a second. Sayso's own files close before that,
        # and these commands run none of the user's code, which might count on it.
        atexit.register(gc.freeze)
