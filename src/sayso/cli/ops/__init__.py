"""`sayso ops`: what an operator does to a store."""

import click

from sayso.cli.ops import containing, keeping, looking, repairing


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


ops = _InOrder(
    "ops",
    help="Contain an incident, repair after it, back up and erase.\n\n"
    "These need the role operator. Each action leaves a signed record, which `audit` lists.",
    commands=[
        *(looking.summary, looking.audit),
        *(containing.disable, containing.enable, containing.isolate, containing.stop),
        *(containing.rollback, containing.revoke),
        *(repairing.affected, repairing.notify, repairing.resume, repairing.cancel, repairing.reconcile),
        *(repairing.export, repairing.regression),
        *(keeping.backup, keeping.restore, keeping.erase),
    ],
)
