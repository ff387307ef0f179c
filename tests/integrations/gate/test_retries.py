"""What a caller gets when it makes a call again."""

import asyncio
from contextlib import closing

import pytest
from support.gate_client import bare, shop_log, waiting
from support.serving import eventually

from sayso import Runs, RunStatus, settings
from sayso.integrations.mcp.gate.address import Address
from sayso.integrations.mcp.gate.gate import Gate


@pytest.fixture
def gate(tmp_path):
    with closing(Gate("shop", Address(bare(tmp_path)), None, Runs(), "default")) as opened:
        opened.start()
        yield opened


async def stays(run):
    pass


async def leaves_at_the_end(run):
    if run.status.is_final:
        raise ConnectionResetError


def order(gate, patience, caller=stays, **more):
    arguments = {"item": "tea"} | more
    return asyncio.run(gate.call(settings.local_principal(), "order", arguments, patience, caller))


def test_a_result_counts_as_delivered_only_if_its_caller_is_still_there(gate, tmp_path):
    first = order(gate, 0).run
    Runs().approve(waiting().id)
    with pytest.raises(ConnectionResetError):
        order(gate, 120, leaves_at_the_end)

    kept = order(gate, 0)

    assert (kept.run.id, kept.run.status, kept.is_late) == (first.id, RunStatus.COMPLETED, True)
    assert order(gate, 0).run.id != first.id and len(shop_log(tmp_path)) == 1


def test_a_call_that_an_outage_held_up_goes_on_however_its_retry_is_spelt(gate, tmp_path):
    first, preview = order(gate, 0).run, waiting()
    (outage := tmp_path / "endless").touch()
    Runs().approve(preview.id)
    eventually(lambda: "its approval stands" in Runs().get(first.id).stop_reason)
    outage.unlink()

    again = order(gate, 120, count=1).run  # Its default.

    assert (again.id, again.status, len(shop_log(tmp_path))) == (first.id, RunStatus.COMPLETED, 1)
