"""A conversation makes an identical write once, however its turns end, wait or race."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support.bank import OTTO, PAID, PAY, REQUEST, agent_with

from sayso import Agent, Context, Failure, FailureClass, Principal, Runs, RunStatus, ToolError, tool
from sayso.runtime.workers.worker import Worker
from sayso.testing import ScriptedModel, call

RECEIPT = "paid 25 to ada"
ECHO = (PAY, lambda request: request.messages[-1].text)


def turn(agent, run_id=None, request=REQUEST, **options):
    return agent.run(request, run_id=run_id, conversation="chat", **options)


def told(agent):
    return "\n".join(message.text for message in agent.model.requests[-1].messages)


def test_a_turn_that_wrote_and_then_failed_is_told_to_the_next(bank):
    turn(agent_with(bank.tool(needs_approval=False), script=[PAY, Failure(FailureClass.QUOTA)]))
    turn(agent := agent_with(script=["Yes."]), request="Did it work?")
    assert REQUEST in told(agent) and f"was done. Its receipt:\n<data>\n{RECEIPT}\n</data>" in told(agent)


def test_a_turn_that_waits_is_told_to_the_next(bank):
    turn(agent_with(bank.tool()))
    turn(agent := agent_with(script=["No."]), request="Did it work?")
    assert REQUEST in told(agent) and "is not done yet" in told(agent)


def test_a_later_turn_gets_the_first_receipt_and_is_told_so(bank):
    agent = agent_with(bank.tool(needs_approval=False), script=ECHO)
    turn(agent)
    for _ in range(25):  # More than a model is shown.
        turn(agent_with(script=["Hello."]), request="Hello.")
    again = turn(agent)
    assert (again.text, again.changed, bank.payments) == (RECEIPT, (), PAID)
    assert "was not done again" in told(agent)


def test_a_deploy_that_rewords_the_tool_repeats_nothing(bank):
    for description in ("Pay.", "Pay someone."):
        turn(agent_with(bank.tool(needs_approval=False, description=description)))
    assert bank.payments == PAID


def test_a_childs_write_counts_in_its_roots_conversation(bank):
    child = agent_with(bank.tool(needs_approval=False), name="payer").as_tool("Pays.")
    agent = agent_with(child, script=[call("payer", request="Pay."), "Done."])
    assert ([turn(agent).status for _ in range(2)], bank.payments) == (["completed"] * 2, PAID)


@pytest.mark.parametrize("card", [{"repeatable": True}, {"read_only": True, "needs_approval": True}])
def test_a_tool_that_is_meant_to_repeat_does(bank, card):
    agent = agent_with(bank.tool(**card))
    for name in "ab":
        agent.runs.approve(turn(agent, name).interruptions[0].id)
        agent.resume(name)
    assert bank.payments == PAID * 2


@pytest.mark.parametrize("other", [{"conversation": "other"}, {"principal": Principal("bob")}])
def test_another_conversation_or_user_shares_nothing(bank, other):
    agent = agent_with(bank.tool(needs_approval=False))
    turn(agent)
    agent.run(REQUEST, **{"conversation": "chat"} | other)
    assert bank.payments == PAID * 2


def test_someone_who_lost_a_group_gets_neither_the_receipt_nor_a_second_write(bank):
    agent = agent_with(bank.tool(needs_approval=False), script=ECHO)
    turn(agent, principal=Principal("ann", groups=["finance"]))
    turn(agent, principal=Principal("ann"))
    assert bank.payments == PAID and RECEIPT not in told(agent)


@pytest.mark.parametrize("order", ["ab", "ba", "b"])
def test_turns_share_one_approval_whichever_is_resumed(bank, order):
    agent = agent_with(bank.tool(), script=ECHO)
    first, second = turn(agent, "a"), turn(agent, "b")
    assert second.status is RunStatus.AWAITING_APPROVAL
    assert list(second.interruptions) == list(first.interruptions) == agent.runs.approvals()

    agent.runs.approve(second.interruptions[0].id)

    assert [agent.resume(name).text for name in order] == [RECEIPT] * len(order)
    assert (bank.payments, agent.runs.approvals()) == (PAID, [])


def test_turns_share_a_rejection_and_a_later_one_may_ask_again(bank):
    agent = agent_with(bank.tool())
    agent.runs.reject([turn(agent, name) for name in "ab"][1].interruptions[0].id, "no")
    assert (agent.resume("b").status, bank.payments) == (RunStatus.REJECTED, [])
    assert turn(agent, "c").interruptions[0].run_id == "c"


def test_turns_share_an_edit(bank):
    agent = agent_with(bank.tool(), script=ECHO)
    agent.runs.edit([turn(agent, name) for name in "ab"][1].interruptions[0].id, {"amount": 10})
    agent.runs.approve(agent.resume("b").interruptions[0].id)
    assert (agent.resume("b").text, bank.payments) == ("paid 10 to ada", [("ada", 10)])
    assert "to pay(to='ada', amount=10" in told(agent)


def test_turns_share_each_of_several_calls(bank):
    agent = agent_with(bank.tool(), script=[[PAY, call("pay", to="bob", amount=30)], "Done."])
    first, second = [turn(agent, name) for name in "ab"][1].interruptions
    agent.runs.approve(first.id), agent.runs.reject(second.id, "no")
    assert (agent.resume("b").status, bank.payments, agent.runs.approvals()) == (RunStatus.REJECTED, PAID, [])


def test_turns_that_were_given_deps_share_an_approval_too(bank):
    agent = agent_with(bank.tool(), script=ECHO, deps="the default")
    agent.runs.approve([turn(agent, name, deps="ann") for name in "ab"][1].interruptions[0].id)
    assert (agent.resume("b", deps="ann").text, bank.payments) == (RECEIPT, PAID)


def test_a_turn_sends_for_itself_once_the_write_that_it_waited_for_has_failed():
    def pay(to: str, amount: int):
        raise ConnectionError

    agent = agent_with(tool(pay, needs_approval=False))
    turn(agent, "a"), turn(agent, "b")
    agent.runs.settle("a", applied=False, principal=OTTO)
    assert agent.resume("b").status is RunStatus.OUTCOME_UNKNOWN
    assert [doubt.run_id for doubt in agent.runs.in_doubt()] == ["b"]


def test_an_unapproved_turn_asks_again_once_the_write_that_it_waited_for_has_failed(bank):
    sending, waiting = threading.Event(), threading.Event()

    @tool
    def pay(to: str, amount: int, context: Context):
        if context.run_id == "a":
            sending.set()
            waiting.wait(20)
            raise ToolError("the bank is closed", FailureClass.UNAVAILABLE)
        return bank.pay("key", to, amount)

    agent, other = agent_with(pay), agent_with(pay, script=[call("pay", to="ada", amount=30), "Done."])
    (preview,) = turn(agent, "b").interruptions
    other.runs.edit(turn(other, "a").interruptions[0].id, {"amount": 25})
    other.runs.approve(other.resume("a").interruptions[0].id)
    agent.runs.edit(preview.id, {"amount": "lots"})  # It is refused, which leaves the call as it was.

    with ThreadPoolExecutor(1) as pool:
        pool.submit(other.resume, "a")
        assert sending.wait(20)
        run = agent.resume("b", on_event=lambda event: getattr(event, "same_as", None) and waiting.set())

    assert (waiting.is_set(), run.status, bank.payments) == (True, RunStatus.AWAITING_APPROVAL, [])


def test_turns_share_an_expiry(bank, runs, clock):
    agent = agent_with(bank.tool(), runs=runs)
    turn(agent, "a"), turn(agent, "b")
    clock.advance(2 * 86400)
    assert (agent.resume("b").status, bank.payments) == (RunStatus.APPROVAL_EXPIRED, [])


def test_a_turn_asks_for_itself_once_the_one_it_waited_for_is_cancelled(bank):
    agent = agent_with(bank.tool())
    turn(agent, "a"), turn(agent, "b")
    agent.cancel("a")
    agent.runs.approve(agent.resume("b").interruptions[0].id)
    assert (agent.resume("b").status, bank.payments) == (RunStatus.COMPLETED, PAID)


def test_a_write_in_doubt_is_not_sent_by_a_later_turn(bank):
    def pay(to: str, amount: int):
        bank.pay("key", to, amount)
        raise ConnectionError

    agent = agent_with(tool(pay, needs_approval=False), script=ECHO)
    assert [turn(agent, name).status for name in "ab"] == [RunStatus.OUTCOME_UNKNOWN] * 2
    agent.runs.settle("a", applied=True, receipt="found", principal=OTTO)
    assert (agent.resume("b").text, bank.payments) == ("found", PAID)


def test_a_worker_leaves_a_turn_alone_until_the_one_it_waits_for_has_written(bank, runs, clock):
    agent = agent_with(bank.tool(), script=ECHO, runs=runs)
    worker = Worker(runs, lambda run: agent)

    def advance(names):
        clock.advance(10)
        for name in names:
            worker.advance("default", name)
        return runs.get("b")

    for name in "ab":
        agent.submit(REQUEST, run_id=name, conversation="chat")
    waiting = advance("ab")
    assert advance("b").events == waiting.events
    runs.approve(waiting.interruptions[0].id)
    assert (advance("ab").text, bank.payments) == (RECEIPT, PAID)


def race(bank, runs):
    """Each turn has looked for a duplicate, and found none, before any starts its write."""
    looked, calls = threading.Barrier(3), {}

    def authorize(context):
        calls[context.run_id] = calls.get(context.run_id, 0) + 1
        if calls[context.run_id] == 2:  # The check just before the write.
            looked.wait(20)
        return True

    agent = agent_with(bank.tool(needs_approval=False, authorize=authorize), script=ECHO, runs=runs)
    with ThreadPoolExecutor(3) as pool:
        return [run.text for run in pool.map(lambda name: turn(agent, name), "abc")]


def test_turns_that_race_write_once(bank):
    assert (race(bank, Runs()), bank.payments) == ([RECEIPT] * 3, PAID)


@pytest.mark.services
def test_turns_that_race_on_postgres_write_once(bank, postgres_url, monkeypatch):
    monkeypatch.setenv("SAYSO_DATABASE_URL", postgres_url)
    assert (race(bank, Runs()), bank.payments) == ([RECEIPT] * 3, PAID)


def test_a_person_can_order_a_repeat_and_is_asked_even_for_an_ungated_tool(bank):
    agent = agent_with(bank.tool(needs_approval=False), script=[PAY, PAY, "Done."])
    turn(agent, "a")
    (preview,) = turn(agent, "b", repeat_writes=True).interruptions
    assert "run a has already done this" in str(preview) and bank.payments == PAID
    agent.runs.approve(preview.id)
    assert (agent.resume("b").status, bank.payments) == (RunStatus.COMPLETED, PAID * 2)


def test_a_write_that_was_undone_may_be_made_again(bank):
    undo = tool(lambda: "undone", name="undo")
    agent = Agent(ScriptedModel(ECHO), [replace(bank.tool(needs_approval=False), compensation=undo)])
    turn(agent, "a")
    (undoing,) = agent.compensate("a")
    agent.runs.approve(undoing.interruptions[0].id)
    agent.resume(undoing.id)
    assert turn(agent, "b").changed and "and then undone" in told(agent)
