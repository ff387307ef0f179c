"""Encoding, signing and verifying stored events. Metadata is kept apart from erasable text, in a hash chain.

A payload in which a purge has blanked some text no longer matches its digest. It carries a seal instead,
which binds it to its own link, so the chain stays as it was written.
"""

import hmac
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cache
from typing import NamedTuple

import msgspec

from sayso.core.errors import IntegrityError
from sayso.core.events import KINDS, Event, Signature, Signed
from sayso.core.values import Json, canonical
from sayso.store.keys import Key, Keyring

_to_json = msgspec.json.Encoder().encode
_SEAL = "purge_seal"


class Row(NamedTuple):
    kind: str
    meta: str
    digest: bytes
    link: bytes
    payload: str | None


def encode(event: Event) -> tuple[str, str]:
    """The metadata and the payload. None is left out, so a new optional field breaks no signature."""
    public, private = _fields(event.kind)
    meta = {name: value for name in public if (value := getattr(event, name)) is not None}
    payload = {name: value for name in private if (value := getattr(event, name)) is not None}
    return _to_json(meta).decode(), _to_json(payload).decode()


def decode(run_id: str, kind: str, meta: str, payload: str | None) -> Event:
    values = msgspec.json.decode(meta) | msgspec.json.decode(payload or "{}")
    return msgspec.convert(values | {"run_id": run_id}, KINDS[kind])


def first_link(key: Key, tenant: str, run_id: str) -> bytes:
    return key.sign(b"run", canonical([tenant, run_id]).encode())


def chain(key: Key, before: bytes, event: Event) -> Row:
    meta, payload = encode(event)
    digest = _digest(key, before, payload)
    return Row(event.kind, meta, digest, _link(key, before, event.kind, meta, digest), payload)


def decode_chain(key: Key, tenant: str, run_id: str, rows: Sequence[Row], *, erased: bool) -> Iterator[Event]:
    """Decode a run's events, verifying each against the chain before it is yielded."""
    before = first_link(key, tenant, run_id)
    for number, row in enumerate(rows, 1):
        whole = (
            erased
            if row.payload is None
            else _digest(key, before, row.payload) == row.digest or _is_sealed(key, row)
        )
        if (
            not (whole and isinstance(row.digest, bytes))
            or _link(key, before, row.kind, row.meta, row.digest) != row.link
        ):
            raise altered(run_id, f"event {number} does not match its signature")
        before = row.link
        yield decode(run_id, row.kind, row.meta, row.payload)


def fields_of(payload: str | None) -> dict[str, Json]:
    """A payload's fields without its seal. Empty if the payload is not a JSON object."""
    try:
        found = msgspec.json.decode(payload or "{}", type=dict[str, Json])
    except msgspec.DecodeError:
        return {}
    return {name: value for name, value in found.items() if name != _SEAL}


def sealed(key: Key, link: bytes, fields: dict[str, Json]) -> str:
    """A purged payload, with a seal that binds it to the original's link."""
    return _to_json(fields | {_SEAL: key.sign(b"purged payload", link + _to_json(fields)).hex()}).decode()


def _is_sealed(key: Key, row: Row) -> bool:
    if not (isinstance(row.link, bytes) and isinstance(row.payload, str)):
        return False
    return hmac.compare_digest(sealed(key, row.link, fields_of(row.payload)).encode(), row.payload.encode())


def altered(run_id: str, how: str) -> IntegrityError:
    remedy = "nothing more will run from it, so start a new run or restore a backup"
    return IntegrityError(f"the journal of run {run_id} was altered ({how}); {remedy}")


def sign(key: Key, epoch: str, tenant: str, event: Signed) -> Signed:
    return replace(event, signature=Signature(key.id, epoch, _signature(key, epoch, tenant, event)))


def is_authentic(keys: Keyring, tenant: str, event: Event) -> bool:
    if not isinstance(event, Signed) or (claimed := event.signature) is None:
        return False
    expected = _signature(keys[claimed.key_id], claimed.epoch, tenant, event)
    return hmac.compare_digest(expected.encode(), claimed.value.encode())


def _signature(key: Key, epoch: str, tenant: str, event: Signed) -> str:
    content = [epoch, tenant, event.run_id, event.kind, *encode(replace(event, signature=None, at=0.0))]
    return key.sign(b"message", canonical(content).encode()).hex()


def _digest(key: Key, before: bytes, payload: str) -> bytes:
    return key.sign(b"payload", before + str(payload).encode())


def _link(key: Key, before: bytes, kind: str, meta: str, digest: bytes) -> bytes:
    return key.sign(b"link", before + f"{kind} {meta} {digest.hex()}".encode())


@cache
def _fields(kind: str) -> tuple[list[str], list[str]]:
    stored = [field for field in fields(KINDS[kind]) if field.name != "run_id"]
    return [f.name for f in stored if not f.metadata], [f.name for f in stored if f.metadata]
