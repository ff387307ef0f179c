"""The documents and agents that the console's tests share."""

import shutil

from reportlab.pdfgen.canvas import Canvas

from sayso import Agent, BudgetLimits, Effect, FailureClass, ToolError, tool
from sayso.testing import ScriptedModel, call, with_faults
from support.serving import EXAMPLES

MARKUP = '</textarea><img src=x class="planted" onerror="alert(1)"><script class="planted">alert(2)</script>'
BOILER = "The boiler must be descaled every six weeks."
LOST = "The reply to this mail is lost."
_POLICY = "---\ndate: {}\n---\n# Log policy\n\nAudit logs are retained for {} days.\n"


def write_pdf(path, pages, rotation=0):
    """Each page is lines of text, from 72 points below the top of a 600 by 800 sheet, 24 apart."""
    canvas = Canvas(str(path), pagesize=(800, 600) if rotation % 180 else (600, 800))
    for lines in pages:
        canvas.setPageRotation(rotation)
        for number, line in enumerate(lines):
            canvas.drawString(72, 728 - 24 * number, line)
        canvas.showPage()
    canvas.save()


def furnish(folder):
    notes = shutil.copytree(EXAMPLES / "notes", folder / "notes")
    (notes / "banner.txt").write_text(f"The maintenance banner is {MARKUP} on every page.\n")
    (notes / "new.md").write_text(_POLICY.format("2025-03-01", 30))
    (notes / "old.md").write_text(_POLICY.format("2019-06-01", 7))
    write_pdf(notes / "boiler.pdf", [["Keep this manual near the appliance."], [BOILER]])
    return folder


def agents(sent):
    """`mailer` asks to send its input, after one dropped read. `looper` and `rogue` end badly."""

    @tool(read_only=True)
    def read_ticket(ticket: str) -> str:
        """Read a ticket."""
        return f"{ticket}: write to eve@example.com"

    def describe(to: str, body: str) -> Effect:
        if "@" not in to:
            raise ToolError(f"{to} is no address", FailureClass.DENIED)
        return Effect(f"Mail {to}.", recipient=to, details=body)

    @tool(describe=describe)
    def send(to: str, body: str, copies: int = 1) -> str:
        """Send a mail."""
        sent.append((to, body, copies))
        if body == LOST:
            raise ConnectionError
        return "it was sent"

    flaky = with_faults(read_ticket, ToolError("the line dropped", FailureClass.TRANSIENT))
    mailing = [
        call("read_ticket", ticket="T-1"),
        lambda request: call("send", to="eve@example.com", body=request.messages[0].text),
        "Done.",
    ]
    looping = [call("read_ticket", ticket=name) for name in ("first", "second", "third")]
    return [
        Agent(ScriptedModel(mailing), [flaky, send], name="mailer"),
        Agent(ScriptedModel(looping), [read_ticket], name="looper", limits=BudgetLimits(max_steps=2)),
        Agent(ScriptedModel([call("drop_table")]), [read_ticket], name="rogue"),
    ]
