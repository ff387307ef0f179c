"""A conversation is no store of its own: it is the runs of one user that name it."""

from itertools import islice

from sayso.core.principal import Principal
from sayso.core.statuses import RunStatus
from sayso.core.text import storable
from sayso.runtime.views import View
from sayso.store import catalog
from sayso.store.journals import Store

MAX_TURNS = 20
"""Each run stores the turns that it saw, so this also bounds what a long conversation stores."""


def turns(store: Store, who: Principal, conversation: str | None) -> tuple[tuple[str, str], ...]:
    """The latest inputs and their answers, oldest first, less any that `who` may no longer see."""
    if not conversation:
        return ()
    records = catalog.newest_first(store.db, who.tenant, owner=who.name, conversation=storable(conversation))
    views = (View.of(store, record) for record in records if RunStatus(record.status).is_final)
    answered = ((v.started.input, v.state.answer.text) for v in views if v.is_open_to(who) and v.state.answer)
    return tuple(islice(answered, MAX_TURNS))[::-1]
