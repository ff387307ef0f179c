"""The MCP tools on stdin and stdout, for the operating-system user's own folders."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.models.llm.choice import choose_model
from sayso.progress import Progress
from sayso.runtime.runs import Runs
from sayso.server.mcp.protocol import Backend, run_on_stdio, server_for
from sayso.service.documents import Documents


def serve_stdio(paths: Sequence[str], model: str | None, progress: Progress) -> None:
    """Serve until the client closes stdin."""
    choose_model(model, "model")  # A wrong name is refused now, not at the first question.
    runs = Runs()
    documents = Documents(paths, settings.local_principal().tenant, progress, model=model, runs=runs)
    title = documents.collection.title
    # A client waits only so long for a server to start, and a first run has models to fetch.
    (indexing := threading.Thread(target=_index, args=(documents,), daemon=True)).start()

    def refreshed(collection: str | None) -> Documents:
        if collection is not None:
            raise SaysoError(f"this server has only {title}; leave `collection` out")
        indexing.join()
        documents.refresh()
        return documents

    server = server_for(
        lambda request: Backend(settings.local_principal(), runs.host, refreshed),
        f"the user's documents in {title}",
    )
    run_on_stdio(server)


def _index(documents: Documents) -> None:
    with suppress(SaysoError, OSError):  # The first call meets the same fault, and reports it.
        documents.refresh()
