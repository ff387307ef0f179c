"""Each example, run as a person would run it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
REFUND, EMAIL = "refund/refund.py", "search_and_email/search_and_email.py"
LABELLER = f"{EXAMPLES / 'ticket_label.py'}:agent"


@pytest.fixture
def example(tmp_path):
    def run(script, *flags, answers=""):
        command = [sys.executable, EXAMPLES / script, *flags]
        done = subprocess.run(
            command, input=answers, capture_output=True, text=True, cwd=tmp_path, timeout=900
        )
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def waiting_label(example):
    return re.search(r"sayso approve (\S+) --app \S+ticket_label.py:agent", example("ticket_label.py"))[1]


def test_the_label_is_applied_only_when_another_process_approves_it(waiting_label, sayso, tmp_path):
    assert not (tmp_path / "tickets.json").exists()

    done = sayso("approve", waiting_label, "--app", LABELLER)

    assert done.returncode == 0 and "T-100 is labelled billing-review." in done.stdout
    assert json.loads((tmp_path / "tickets.json").read_text()) == {"T-100": "billing-review"}
    assert sayso("approve", waiting_label, "--app", LABELLER).returncode == 2


def test_a_rejected_label_is_not_applied(waiting_label, sayso, tmp_path):
    done = sayso("reject", waiting_label, "--reason", "not about billing", "--app", LABELLER)

    assert done.returncode == 1 and "not about billing" in done.stdout
    assert not (tmp_path / "tickets.json").exists()


def test_a_ticket_relabelled_meanwhile_is_asked_about_again(waiting_label, sayso, tmp_path):
    (tickets := tmp_path / "tickets.json").write_text('{"T-100": "resolved"}')

    done = sayso("approve", waiting_label, "--app", LABELLER)

    assert done.returncode == 3 and "version changed from 'new' to 'resolved'" in done.stdout + done.stderr
    assert json.loads(tickets.read_text()) == {"T-100": "resolved"}


def test_support_run_plainly_takes_no_financial_action(example):
    shown = example("support.py")

    assert "T-1001" in shown and "Receipt" not in shown
    assert shown.endswith("The refund proposal was not approved, and no financial action occurred.")


def test_support_with_approval_makes_a_real_decision_and_records_a_simulation(example, sayso):
    shown = example("support.py", "--approve-refund")

    assert json.loads(re.search(r"Receipt: (.*)", shown)[1])["executed"] is False
    (decision,) = json.loads(sayso("ops", "audit", "--json").stdout)["decisions"]
    assert (decision["verdict"], decision["approver"]) == ("approved", "lee")


@pytest.mark.parametrize(
    ("flags", "answers", "says", "sendings", "ledger"),
    [
        ("", "", "Status: rejected", 0, "no entries"),
        ("", "y\n", "Recipient    card-4242", 1, "25.00 USD"),
        ("--lose reply", "y\n", "reconciled: applied", 1, "25.00 USD"),
        ("--lose request", "y\n", "reconciled: send_again", 2, "25.00 USD"),
        ("--meanwhile 1000", "y\n", "the approval is void", 0, "10.00 USD"),
        ("--meanwhile 1000", "y\ny\n", "of the 39.00 USD left", 1, "10.00 USD, 25.00 USD"),
        ("--meanwhile 4900", "y\ny\n", "No refund was made: only 0.00 USD", 0, "49.00 USD"),
        ("--undo", "y\n", "Tool         reverse_refund", 1, "25.00 USD"),
        ("--undo", "y\ny\n", "Tool         reverse_refund", 2, "25.00 USD, -25.00 USD"),
    ],
)
def test_the_ledger_holds_exactly_what_was_approved(example, flags, answers, says, sendings, ledger):
    shown = example(REFUND, *flags.split(), answers=answers)

    assert says in shown and shown.count("sending under key") == sendings
    assert shown.endswith(f"Ledger: {ledger}")


def test_the_cited_answer_arrives_by_smtp_once_approved(example):
    received = example(EMAIL, answers="y\n").partition("Mails received: 1\nFor ada@example.com:\n")[2]

    assert "PRAGMA journal_mode=WAL" in received and "[concurrency]" in received


def test_no_mail_is_sent_without_a_yes(example):
    shown = example(EMAIL)

    assert "Status: rejected" in shown and shown.endswith("Mails received: 0")


def test_a_recipient_that_the_user_did_not_name_is_not_even_offered(example):
    shown = example(EMAIL, "--hijacked", answers="y\n")

    assert "`to` must come from the user" in shown and "Send it?" not in shown
    assert shown.endswith("Mails received: 0")
