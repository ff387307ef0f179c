"""Remove each guard of a promise in turn, and see that a test notices. Exits 1 if one goes unnoticed.

python benchmarks/broken_promises.py [PROMISE_OR_GUARD...]

It works on a copy, so the checkout is never edited. The guards in PostgreSQL need POSTGRES_BIN.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
COPIED = ("src", "tests", "examples", "docs")
# These show that a change broke the code, and say nothing of the guard.
BROKEN_CODE = re.compile(r"\b(?:Import|ModuleNotFound|Syntax|Indentation|Name|UnboundLocal)Error\b")


class Guard(NamedTuple):
    promise: str
    name: str
    test: str
    """Its file under tests/, less `.py`, and its name, less `test_`."""
    cuts: tuple[tuple[str, str, str], ...]
    """A file under src/sayso/, a text that it holds once, and what takes its place."""

    @property
    def node(self):
        return "tests/" + self.test.replace(" ", ".py::test_", 1)


def guard(promise, name, test, *cuts):
    """Where one guard hides the removal of another, the name says "twice" and both are cut."""
    return Guard(promise, name, test, cuts)


def never(file, condition):
    return file, f"if {condition}:", "if False:"


# fmt: off
GUARDS = [
    guard("cited", "a sentence names a source, twice", "test_promises cited[nothing]",
          ("research/support.py", 'return "has no citation;',
           'return Sentence(claim.text, "quoted", ())  # '),
          ("research/conflicts.py", "in _conflicts(sentence, retrieved, models):", "in ():")),
    guard("cited", "the run retrieved that source, twice",
          "drafting/test_checking source_7_of_4_and_then_a_real_but_wrong_source_are_both_repaired",
          never("research/support.py", "invented := [source for source in sources if source not in known]"),
          ("research/support.py", "hit.source in sources and ", "")),
    guard("cited", "only the document tools give evidence",
          "test_guards what_another_tool_returns_cannot_be_cited",
          ("research/evidence.py", " or result.call.tool not in (SEARCH, READ)", "")),
    guard("cited", "the caller may read it", "test_promises cited[a forbidden document]",
          ("documents/index/reach.py", " if access.admits(audience, scope.groups)", "")),
    guard("cited", "a saved brief's sources are as cited",
          "saving/test_saving a_cited_source_that_changed_voids_the_approval",
          never("publishing/agent.py", "current_version(Catalog(principal.tenant), path) != version")),

    guard("checked", "the verifier's verdict decides", "test_promises checked[another figure]",
          never("research/support.py", "not finding.passed")),
    guard("checked", "a quote is whole sentences", "test_promises checked[half a quote]",
          ("research/quoting.py", " if may_cut and not QUALIFIER.search(dropped) else None", "")),
    guard("checked", "a quote adds no words", "test_guards words_added_to_a_true_quote_are_checked",
          ("research/quoting.py", " if _adds_nothing(claim.text, quotes, hit) else ()", "")),
    guard("checked", "a failed draft is not shown",
          "drafting/test_checking a_well_known_fact_that_the_folder_lacks_is_withheld",
          ("research/check.py", "Accept(text, msgspec.to_builtins(empty), RunStatus.UNV",
           "Accept(None, msgspec.to_builtins(empty), RunStatus.UNV")),
    guard("checked", "no draft is streamed",
          "drafting/test_checking no_text_is_streamed_before_it_is_checked",
          ("runtime/asking.py", " or config.checks or", " or")),
    guard("checked", "no draft leaves the server",
          "server/test_runs no_draft_or_reasoning_reaches_a_client_or_the_log",
          ("server/showing.py", "Reply(calls=event.reply.calls, usage=event.reply.usage)", "event.reply")),

    guard("bounded", "steps", "runtime/test_budgets each_budget_is_named_and_the_evidence_is_kept",
          never("core/decide.py", "no_step_left(state.started.limits, state.spent)")),
    guard("bounded", "attempts", "runtime/test_budgets parallel_reads_cannot_overdraw_the_attempts",
          ("core/decide.py", "due[: state.started.limits.max_tool_attempts - state.spent.tool_attempts]",
           "due")),
    guard("bounded", "tokens and cost",
          "runtime/test_budgets a_request_that_the_tokens_cannot_pay_for_is_not_sent",
          never("runtime/asking.py", "room < 1")),
    guard("bounded", "time", "runtime/test_budgets time_is_a_budget",
          ("core/budgets.py", " or spent.seconds >= limits.max_seconds", "")),
    guard("bounded", "a child gets what its parent has left", "test_promises bounded",
          ("runtime/children.py", "share_of(started.limits, run.state.spent, setup.limits)", "setup.limits")),

    guard("honest stops", "a rejection is not hidden",
          "approvals/test_deciding a_rejection_resumes_with_a_denied_result_and_the_reason",
          ("core/decide.py", "if state.rejected and", "if False and")),
    guard("honest stops", "an outage is not a lack of evidence",
          "runtime/test_answers no_evidence_is_only_for_sources_that_were_read",
          never("core/decide.py", "status is RunStatus.NO_EVIDENCE")),
    guard("honest stops", "a stop says what changed", "test_promises honest_stops",
          ("core/result.py", "for c in state.calls if c.landed", "for c in ()")),
    guard("honest stops", "no run ends with a write in doubt",
          "approvals/test_writes cancelling_does_not_end_a_run_whose_write_is_in_doubt",
          ("core/decide.py", "_settle(state, now)\n", "(None if state.ending else _settle(state, now))\n")),

    guard("least authority", "only the agent's own registry", "test_promises least_authority",
          ("runtime/gate.py", "call.proposal.tool, run.setup.tools",
           "call.proposal.tool, run.lineage[0].setup.tools")),
    guard("least authority", "a parent's rules bind its child",
          "runtime/test_children a_parents_rules_hold_for_its_childs_tools",
          ("runtime/session.py", "name) for session in self.lineage", "name) for session in [self]")),
    guard("least authority", "a tool that is switched off, twice", "ops/test_playbooks disable_a_tool",
          ("runtime/gate.py", "against_tool(run.journal.switched_off,", "against_tool(frozenset(),"),
          ("store/ledger.py", "switches.off(db, run.tenant)", "frozenset()")),

    guard("approved exactly", "a gated call waits", "test_promises approved_exactly",
          ("runtime/approvals.py", " or await _needs_approval(ticket)", "")),
    guard("approved exactly", "the decider holds the role", "test_promises approved_exactly",
          ("runtime/decisions.py", "preview.policy.role_of(by, preview.actor)", '"approver"')),
    guard("approved exactly", "a decision is signed",
          "approvals/test_tampering a_forged_decision_in_the_inbox_is_noted_and_ignored",
          ("store/codec.py", "hmac.compare_digest(expected.encode(), claimed.value.encode())", "True")),
    guard("approved exactly", "the journal is as it was written",
          "approvals/test_tampering a_proposal_edited_after_approval_is_detected_and_nothing_runs",
          ("store/codec.py", "_digest(key, before, row.payload) == row.digest", "True")),
    guard("approved exactly", "the tool is the one that was shown, twice",
          "approvals/test_revalidation a_deploy_that_changes_the_tool_or_its_policy_asks_again",
          never("runtime/approvals.py", "ticket.tool._definition != request.definition"),
          never("runtime/approvals.py",
                "_fingerprint(ticket, request.approval_id, request.preview.effect) != signed")),
    guard("approved exactly", "the facts are as they were shown",
          "approvals/test_revalidation changed_business_state_voids_the_approval_and_asks_again",
          ("runtime/approvals.py", "ask_again(*changes) if changes else None", "None")),
    guard("approved exactly", "it has not expired, twice", "test_promises approved_exactly",
          ("core/decide.py", "now >= call.request.expires_at", "False"),
          ("store/ledger.py", "AND expires_at <= ?", "AND 0 > ?")),
    guard("approved exactly", "it is unused, twice",
          "approvals/test_tampering a_journal_cut_back_to_the_decision_cannot_use_it_again",
          ("store/ledger.py", "if event.attempt == 1 else", "if False else"),
          ("store/ledger.py", 'raise _disagreement(f"key {key} was used before")', "pass")),
    guard("approved exactly", "a restore voids it",
          "approvals/test_tampering a_decision_from_an_earlier_epoch_is_void",
          never("runtime/approvals.py", "decision.signature.epoch != store.inbox.epoch")),
    guard("approved exactly", "on a server, asking is no licence",
          "server/test_runs having_asked_is_no_licence_to_approve",
          never("server/service.py", "not self.may_decide(who, preview)")),
    guard("approved exactly", "a session sends its CSRF token",
          "server/test_signing_in a_session_needs_its_own_csrf_token_to_change_anything",
          never("server/auth.py", "not is_same(given, expected)")),
    guard("approved exactly", "a change comes from our origin",
          "server/test_signing_in a_session_needs_its_own_csrf_token_to_change_anything",
          never("server/guards.py", "request.method not in auth.SAFE_METHODS")),

    guard("at most once", "a lost answer is a doubt", "test_promises at_most_once",
          ("runtime/sending.py", "elif _surely_not_applied(outcome, failure) and", "elif")),
    guard("at most once", "only a destination that deduplicates is sent to again",
          "approvals/test_writes an_absent_receipt_proves_nothing",
          never("runtime/reconciling.py",
                "not (ticket.tool.deduplicates and call.first_sent and call.first_sent.deduplicated)")),
    guard("at most once", "an identical write gets the first receipt",
          "approvals/test_writes an_identical_write_proposed_again_gets_the_first_ones_receipt",
          ("runtime/precedents.py", "first.landed and not tool.repeatable", "False")),
    guard("at most once", "the database reserves a key once",
          "approvals/test_tampering "
          "a_journal_cut_back_to_before_an_ungated_write_cannot_reserve_its_key_again",
          ("store/ledger.py", 'raise _disagreement(f"key {key} was used before")', "pass")),
    guard("at most once", "a restored run's writes are held",
          "ops/test_restore a_write_that_needs_no_approval_is_held_too",
          ("runtime/writes.py", "holds.must_hold(ticket)", "False")),

    guard("durable", "events are stored before a call is made",
          "runtime/test_budgets a_reply_that_was_lost_stays_charged",
          ("runtime/session.py", "self.journal.commit()\n        left =", "left =")),
    guard("durable", "approvals and writes are flushed",
          "test_guards a_request_a_decision_a_write_and_its_receipt_are_flushed",
          ("store/journals.py", "flush=any(map(ledger.must_flush, events))", "flush=False")),
    guard("durable", "a held run is not taken",
          "store/test_contract of_two_that_take_one_run_one_does[sqlite]",
          ("store/journals.py", " or (run.root is None and self.leases.is_held(run))", "")),
    guard("durable", "an overtaken holder appends nothing",
          "store/test_contract a_holder_that_was_overtaken_appends_nothing[sqlite]",
          ("store/journals.py", "AND fence = ? AND length", "AND fence >= ? AND length")),

    guard("scoped", "a run's tenant, twice", "test_promises scoped",
          ("store/journals.py", "WHERE tenant = ? AND id = ?", "WHERE ? != '' AND id = ?"),
          ("core/access.py", "viewer.tenant == requester.tenant and ", "")),
    guard("scoped", "a run's groups", "test_promises scoped",
          ("core/access.py", " and set(requester.groups) <= set(viewer.groups)", "")),
    guard("scoped", "a conversation's groups", "test_promises scoped",
          ("runtime/conversations.py", "v.is_open_to(who) and ", "")),
    guard("scoped", "a collection's tenant",
          "documents/test_scope another_tenant_gets_neither_the_collection_nor_its_name[embedded]",
          ("documents/catalog.py", "_shelf(_key(tenant))", '_shelf(_key("default"))')),
    guard("scoped", "words, embedded", "documents/test_scope filtering_comes_before_ranking[embedded]",
          ("documents/index/embedded/storage.py", "restriction(restricted,", "restriction(None,")),
    guard("scoped", "vectors, embedded",
          "test_guards forbidden_passages_take_no_place_among_the_nearest[embedded]",
          ("documents/index/embedded/storage.py", " WHERE {reach.in_scope}", "")),
    guard("scoped", "words, in PostgreSQL", "documents/test_scope filtering_comes_before_ranking[postgres]",
          ("documents/index/postgres/search.py", " AND {reach.in_scope}", "")),
    guard("scoped", "vectors, in PostgreSQL",
          "test_guards forbidden_passages_take_no_place_among_the_nearest[postgres]",
          ("documents/index/postgres/vectors.py", "WHERE {reach.in_scope} ", "")),
    guard("scoped", "the record has the last word",
          "test_guards a_passage_outside_the_scope_is_not_loaded_whatever_found_it",
          ("documents/index/view.py", "{condition} AND {self._reach.in_scope}", "{condition}")),
    guard("scoped", "a route needs an identity",
          "test_guards a_route_that_forgets_to_ask_who_is_calling_is_closed",
          never("server/guards.py", "who is None and path not in PUBLIC")),
    guard("scoped", "a token expires", "server/test_runs a_token_that_merely_expired_stops_no_run",
          ("store/identities.py", "kind not in kinds or expires_at <= self._db.now()", "kind not in kinds")),
    guard("scoped", "the host is ours",
          "server/test_signing_in an_unknown_host_name_is_refused_but_for_the_probes",
          ("server/guards.py", "ipaddress.ip_address(name)", "pass")),

    guard("private", "traces are redacted", "test_promises private",
          ("traces/rows.py", "(redact if name in text else redact_secrets)(value)", "value")),
    guard("private", "reasoning stays in the store", "test_promises private",
          ("core/result.py", "replace(event, reply=replace(event.reply, opaque=None))", "event")),
    guard("private", "no collector is assumed",
          "traces/test_export without_a_collectors_address_no_exporter_is_even_made",
          ("traces/otel.py", "_send(run, _address(to))", "_send(run, to)")),
    guard("private", "ONNX Runtime reports nothing", "test_guards onnx_runtime_is_told_to_report_nothing",
          ("encoders/engine.py", 'os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")', "pass")),
    guard("private", "no path leaves the server",
          "server/test_documents a_citation_opens_its_passage_and_nothing_shows_a_server_path",
          ("server/showing.py", "aliases.within(value) if aliases else value", "value")),
]
# fmt: on


class Copy:
    """The project in a scratch folder. The tests, and the processes that they start, import it from there."""

    def __init__(self, folder):
        self.folder = folder
        for name in COPIED:
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "pyproject.toml", folder)
        imported = self._python("-c", "import sayso; print(sayso.__file__)").stdout.strip()
        if not Path(imported).is_relative_to(folder):
            sys.exit(f"the tests would import {imported!r}, and not the copy")

    def test(self, nodes):
        """What failed, as the kind of each fault and its message. A skip is a fault too."""
        report = self.folder / "report.xml"
        report.unlink(missing_ok=True)
        done = self._python("-m", "pytest", "-qx", "--services", "--tb=no", f"--junitxml={report}", *nodes)
        if done.returncode not in (0, 1):
            return [("error", (done.stderr or done.stdout).strip())]
        cases = ElementTree.parse(report).iter("testcase")
        return [(it.tag, f"{case.get('name')}: {it.get('message')}") for case in cases for it in case]

    @contextmanager
    def without(self, guard):
        files = {self.folder / "src" / "sayso" / name for name, _, _ in guard.cuts}
        before = {file: (file.read_bytes(), file.stat()) for file in files}
        try:
            for name, old, new in guard.cuts:
                cut(self.folder / "src" / "sayso" / name, old, new)
            yield
        finally:
            for file, (content, stat) in before.items():
                file.write_bytes(content)
                os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    def _python(self, *arguments):
        # Bytecode of a cut file could be taken for that of the next cut, if made in the same second.
        env = os.environ | {"PYTHONPATH": str(self.folder / "src"), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=600)


def cut(file, old, new):
    text = file.read_text("utf-8")
    if (count := text.count(old)) != 1:
        raise LookupError(f"{file.name} holds {old!r} {count} times")
    compile(text.replace(old, new), file.name, "exec")
    file.write_text(text.replace(old, new), "utf-8")


def outcome(copy, guard):
    try:
        with copy.without(guard):
            faults = copy.test([guard.node])
    except (LookupError, FileNotFoundError) as error:
        return "NOT FOUND", str(error)
    except (SyntaxError, subprocess.TimeoutExpired) as error:
        return "BROKEN", str(error)
    if not faults:
        return "UNNOTICED", guard.node
    kind, message = faults[0]
    return "noticed" if kind == "failure" and not BROKEN_CODE.search(message) else "BROKEN", message


def main(chosen):
    if unknown := set(chosen) - {word for it in GUARDS for word in (it.promise, it.name)}:
        sys.exit(f"no such promise or guard: {', '.join(unknown)}")
    guards, noticed = [it for it in GUARDS if not chosen or {it.promise, it.name} & set(chosen)], 0
    with tempfile.TemporaryDirectory(prefix="sayso-broken-") as folder:
        copy = Copy(Path(folder).resolve())
        if faults := copy.test(dict.fromkeys(it.node for it in guards)):
            sys.exit(f"with every guard in place, the tests must pass: {faults[0][1]}")
        for it in guards:
            verdict, why = outcome(copy, it)
            noticed += verdict == "noticed"
            print(f"{verdict:<9}  {it.promise}: {it.name}\n{'':<11}{' '.join(why.split())[:200]}", flush=True)
    print(f"{noticed} of {len(guards)} removals were noticed.")
    sys.exit(noticed < len(guards))


if __name__ == "__main__":
    main(sys.argv[1:])
