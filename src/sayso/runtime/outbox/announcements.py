"""Tells the webhook of each call that waits for approval, whichever agent or process asked."""

import threading
from dataclasses import dataclass

from sayso import settings
from sayso.core.approvals import Preview
from sayso.core.clock import iso, moment
from sayso.core.errors import SaysoError
from sayso.core.text import clip, visible
from sayso.core.values import as_text
from sayso.redaction import redact_secrets
from sayso.runtime.outbox.delivery import attempt_due, log
from sayso.runtime.outbox.webhooks import Webhook
from sayso.runtime.stored.views import View
from sayso.store import outbox, run_queries
from sayso.store.journals import Store
from sayso.store.outbox import Kind, OutboxTask

_LONGEST_ARGUMENTS = 1000  # About a screen of a chat.


@dataclass(frozen=True)
class Announcer:
    store: Store
    webhook: Webhook
    url: str | None
    """Where people reach the console."""

    @classmethod
    def configured(cls, store: Store) -> "Announcer | None":
        """None unless a webhook can be used here. Its secret may be given only to the server."""
        try:
            webhook = Webhook.configured()
        except SaysoError as error:
            log.warning("this process does not announce waiting calls: %s", error)
            return None
        return cls(store, webhook, settings.setting("url")) if webhook else None

    def send_due(self) -> None:
        outbox.sync_announcements(self.store.db)
        attempt_due(self.store.db, Kind.ANNOUNCE, self._attempt)

    def _attempt(self, task: OutboxTask) -> None:
        now = self.store.db.now()
        record = run_queries.run_of_approval(self.store.db, task.tenant, task.subject)
        for request in View.of(self.store, record).state.waiting if record else ():
            if request.approval_id == task.subject and request.preview and now < request.expires_at:
                self._send(request.preview)
        outbox.finish(self.store.db, task)

    def _send(self, preview: Preview) -> None:
        link = self.url and f"{self.url.rstrip('/')}/approvals/{preview.id}"
        data = {
            "approval_id": preview.id,
            "run_id": preview.run_id,
            "tenant": preview.actor.tenant,
            "requester": preview.actor.name,
            "tool": preview.tool,
            "expires_at": iso(preview.expires_at),
            "url": link,
        }
        text = (
            f"{visible(preview.actor.name)} asks to call {preview.tool}. "
            f"Decide by {moment(preview.expires_at)}: {link or f'sayso approvals {preview.id}'}"
        )
        quote = ""
        if self.webhook.shows_arguments:
            quote = data["arguments"] = clip(redact_secrets(as_text(preview.arguments)), _LONGEST_ARGUMENTS)
        self.webhook.send("approval.requested", preview.id, data, text, quote)


def announce_in_background(store: Store) -> None:
    """Make one attempt, without delaying the caller. The thread is no daemon, so exit waits for it."""

    def attempt() -> None:
        try:
            if announcer := Announcer.configured(store):
                announcer.send_due()
        except SaysoError as error:
            log.warning("a waiting call was not announced: %s", error)

    if settings.setting("webhook_url"):
        threading.Thread(target=attempt, name="sayso-announce", daemon=False).start()
