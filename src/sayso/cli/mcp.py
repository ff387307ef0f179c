"""`sayso mcp`: serve documents to an MCP client over stdio."""

import signal
import sys

import click

from sayso.cli.output.terminal import ProgressBars, tell


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option(
    "--model", metavar="PROVIDER:NAME", help="Have this LLM write the briefs of `ask`; `local` for none."
)
def mcp(paths: tuple[str, ...], model: str | None) -> None:
    """Serve documents to an MCP client, on stdin and stdout.

    The client gets search_documents, read_document, ask, report and check, which only read. Each PATH is a
    file, a folder or a collection's name.
    """
    from sayso.server.mcp.stdio import serve_stdio

    if sys.stdin.isatty():
        tell(
            "Waiting for an MCP client on stdin. Name this command in the client's settings; Ctrl-C ends it."
        )
    # A blocked read of stdin cannot be cancelled, and nothing here is lost to a kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve_stdio(paths, model, ProgressBars())
