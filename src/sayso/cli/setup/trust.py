"""`sayso trust`: trust a folder's `sayso.toml`, or revoke that trust."""

import json
from pathlib import Path

import click

from sayso import settings
from sayso.cli.output.terminal import say
from sayso.core.errors import SaysoError
from sayso.redaction import redact_secrets
from sayso.trust import TrustedFiles


@click.command()
@click.argument("folder", default=".", type=click.Path(path_type=Path))
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
def trust(folder: Path, revoke: bool) -> None:
    """Trust the sayso.toml in FOLDER, by default the working folder, as it is now.

    Read it first: it can choose where your text and keys go, which models load, and who may do what.
    After any edit it must be trusted again.
    """
    folder = folder.parent if folder.name == settings.FILE else folder
    file, trusted = folder.resolve() / settings.FILE, TrustedFiles(settings.home())
    if revoke:
        say(f"{file} is no longer trusted." if trusted.remove(file) else f"{file} was not trusted.")
        return
    if not file.is_file():
        raise SaysoError(f"{file}: no such file; name the folder that holds a {settings.FILE}")
    content = file.read_bytes()
    values = settings.parse(file, content)
    trusted.add(file, content)
    say(f"Trusted {file}, until it changes:")
    for name, value in values.items():
        shown = (
            "[secret]"
            if name.endswith(("_key", "_token", "_secret", "_password"))
            else json.dumps(value, default=str)
        )
        say(redact_secrets(f"  {name} = {shown}"))
