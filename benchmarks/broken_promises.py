"""Remove each guard of a promise in turn, and see that a test notices. Exits 1 if one goes unnoticed.

python -m benchmarks broken_promises [PROMISE_OR_GUARD...]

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
          ("research/check/claims.py", 'return "has no citation;',
           'return Sentence(claim.text, "quoted", ())  # '),
          ("research/check/conflicts.py", "in _conflicts(sentence, question, retrieved, models):", "in ():")),
    guard("cited", "the run retrieved that source, twice",
          "research/drafting/test_checking source_7_of_4_and_then_a_real_but_wrong_source_are_both_repaired",
          never("research/check/claims.py",
                "invented := [source for source in sources if source not in known]"),
          ("research/check/claims.py", "hit.source in sources and ", "")),
    guard("cited", "only the document tools give evidence",
          "test_guards what_another_tool_returns_cannot_be_cited",
          ("research/retrieved.py", " or result.call.tool not in (SEARCH, READ)", "")),
    guard("cited", "the caller may read it", "test_promises cited[a forbidden document]",
          ("documents/index/scope.py", " if access.admits(audience, scope.groups)", "")),
    guard("cited", "a saved brief's sources are as cited",
          "research/saving/test_saving a_cited_source_that_changed_voids_the_approval",
          ("research/saving/agent.py", "has_version(path, version) or", "True or")),
    guard("cited", "a refresh keeps only a section whose evidence is the same",
          "research/reports/test_reports a_refresh_keeps_nothing_that_its_caller_may_no_longer_read",
          never("research/reports/plans/refreshing.py", "digest_of(now) != earlier.evidence")),
    guard("cited", "a rewritten file is not quoted",
          "documents/test_freshness "
          "a_file_that_never_stops_changing_answers_only_with_text_that_it_still_holds[embedded-w-expected1]",
          ("documents/sources/versions.py",
           'formats.is_appendable(path) and version_of(path, size_in(stamp)) == version', 'True')),

    guard("checked", "the verifier's verdict decides", "test_promises checked[another figure]",
          never("research/check/claims.py", "not finding.passed")),
    guard("checked", "a quote is whole sentences", "test_promises checked[half a quote]",
          ("research/check/quotes.py", " if may_cut else ():", ":"),
          ("research/check/quotes.py", ' and not QUALIFIER.search(f"{before} {after}")', "")),
    guard("checked", "a quote adds no words", "test_guards words_added_to_a_true_quote_are_checked",
          never("research/check/quotes.py", "not _adds_nothing(claim.text, quotes, hit)")),
    guard("checked", "a failed draft is not shown",
          "research/drafting/test_checking a_well_known_fact_that_the_folder_lacks_is_withheld",
          ("research/check/brief.py", "Accept(text, msgspec.to_builtins(empty), RunStatus.UNV",
           "Accept(None, msgspec.to_builtins(empty), RunStatus.UNV")),
    guard("checked", "no draft is streamed",
          "research/drafting/test_checking no_text_is_streamed_before_it_is_checked",
          ("runtime/model_step.py", " or config.checks or", " or")),
    guard("checked", "no draft leaves the server",
          "server/test_runs no_draft_or_reasoning_reaches_a_client_or_the_log",
          ("server/sanitised_runs.py",
           "Reply(calls=tuple(calls), usage=event.reply.usage)", "event.reply")),
    guard("checked", "a damaged model is not run",
          "models/local/test_cache a_damaged_file_is_named_and_made_again",
          ("models/local/cache.py",
           'integrity.verify(folder, record["sizes"], record.get("checksums"), thorough)', "pass")),

    guard("bounded", "steps", "runtime/test_budgets each_budget_is_named_and_the_evidence_is_kept",
          never("core/decide.py", "no_step_left(state.started.limits, state.spent)")),
    guard("bounded", "attempts", "runtime/test_budgets parallel_reads_cannot_overdraw_the_attempts",
          ("core/decide.py", "due[: state.started.limits.max_tool_attempts - state.spent.tool_attempts]",
           "due")),
    guard("bounded", "tokens and cost",
          "runtime/test_budgets a_request_that_the_tokens_cannot_pay_for_is_not_sent",
          never("runtime/model_step.py", "room < 1")),
    guard("bounded", "time", "runtime/test_budgets time_is_a_budget",
          ("core/budgets.py", " or spent.seconds >= limits.max_seconds", "")),
    guard("bounded", "a child gets what its parent has left", "test_promises bounded",
          ("runtime/children.py", "limits_within(started.limits, run.state.spent, setup.limits)", "setup.limits")),
    guard("bounded", "a silent connection is closed",
          "server/test_connections a_client_that_trickles_is_hung_up_on",
          never("server/connections.py", "now > self._due")),

    guard("honest stops", "a rejection is not hidden",
          "runtime/writes/test_deciding a_rejection_resumes_with_a_denied_result_and_the_reason",
          ("core/decide.py", "if state.rejected and", "if False and")),
    guard("honest stops", "an outage is not a lack of evidence",
          "runtime/test_answers no_evidence_is_only_for_sources_that_were_read",
          never("core/decide.py", "status is RunStatus.NO_EVIDENCE")),
    guard("honest stops", "a stop says what changed", "test_promises honest_stops",
          ("core/result.py", "for c in state.calls if c.landed", "for c in ()")),
    guard("honest stops", "no run ends with a write in doubt",
          "runtime/writes/test_writes cancelling_does_not_end_a_run_whose_write_is_in_doubt",
          ("core/decide.py", "_settle(state, now)\n", "(None if state.ending else _settle(state, now))\n")),

    guard("least authority", "only the agent's own registry", "test_promises least_authority",
          ("runtime/gate.py", "call.proposal.tool, run.setup.tools",
           "call.proposal.tool, run.lineage[0].setup.tools")),
    guard("least authority", "a parent's rules bind its child",
          "runtime/test_children a_parents_rules_hold_for_its_childs_tools",
          ("runtime/session.py", "config for session in self.lineage", "config for session in [self]")),
    guard("least authority", "a tool that is switched off, twice", "service/ops/test_playbooks disable_a_tool",
          ("runtime/gate.py", "against_tool(run.journal.switched_off,", "against_tool(frozenset(),"),
          ("store/ledger.py", "switches.off(db, run.tenant)", "frozenset()")),
    guard("least authority", "a run keeps its own deps",
          "runtime/writes/test_deps a_run_started_with_deps_is_refused_without_them_and_keeps_its_approval",
          never("runtime/deps.py", "started.deps_source is DepsSource.CALLER")),

    guard("approved exactly", "a gated call waits", "test_promises approved_exactly",
          ("runtime/calls/approvals.py", " or fired or pending.tool.needs_approval is True", "")),
    guard("approved exactly", "a rule counts the calls before it in one reply",
          "runtime/writes/test_rules a_sum_split_over_parallel_calls_is_noticed",
          ("runtime/calls/pending.py", "counted = [*before, ", "counted = [*(it for it in before if it.result), ")),
    guard("approved exactly", "one person signs once",
          "runtime/writes/test_signatures two_different_people_must_sign",
          never("runtime/writes/decisions.py", "by.name in preview.signed_by")),
    guard("approved exactly", "enough people signed",
          "runtime/writes/test_tampering a_call_whose_first_signature_is_lost_or_forged_does_not_run",
          ("runtime/calls/approvals.py", "len(people) < pending.tool.approval.approvers", "False")),
    guard("approved exactly", "an edit voids the signatures",
          "runtime/writes/test_signatures an_edit_voids_the_signatures",
          ("runtime/stored/views.py", "(it.approval_id, it.verdict) == (preview.id, e.Verdict.APPROVED)",
           "it.verdict == e.Verdict.APPROVED")),
    guard("least authority", "only the requester answers", "runtime/test_questions only_the_requester_answers",
          never("runtime/writes/decisions.py", "by.name != requester")),
    guard("least authority", "only the user's imported words are the user's",
          "runtime/chat/test_history only_the_users_own_messages_are_a_trusted_origin",
          ("runtime/calls/pending.py", "(it.user for it in history if it.user)", "map(str, history)")),
    guard("durable", "a run keeps its prompt", "runtime/test_prompts a_resumer_cannot_replace_the_prompt",
          ("runtime/prompts.py", "if kept and not", "if False and not")),
    guard("bounded", "a fallback needs a price", "runtime/test_fallbacks a_cost_limit_needs_every_price",
          ("runtime/setup.py", "for it in self.models if", "for it in self.models[:1] if")),
    guard("private", "no image is in a trace",
          "runtime/chat/test_images an_image_is_stored_once_and_reaches_no_trace",
          ("traces/json_records.py", ', "image_bytes"}', "}")),
    guard("approved exactly", "the decider holds the role", "test_promises approved_exactly",
          ("runtime/writes/decisions.py", "preview.policy.role_of(by, preview.actor)", '"approver"')),
    guard("approved exactly", "a request is not a decision",
          "runtime/writes/test_conversations "
          "an_unapproved_turn_asks_again_once_the_write_that_it_waited_for_has_failed",
          ("runtime/writes/steps.py", "objection or call.decision", "objection or call.request")),
    guard("approved exactly", "a decision is signed",
          "runtime/writes/test_tampering a_forged_decision_in_the_inbox_is_noted_and_ignored",
          ("store/codec.py", "hmac.compare_digest(expected.encode(), claimed.value.encode())", "True")),
    guard("approved exactly", "the journal is as it was written",
          "runtime/writes/test_tampering a_proposal_edited_after_approval_is_detected_and_nothing_runs",
          ("store/codec.py", "_digest(key, before, row.payload) == row.digest", "True")),
    guard("approved exactly", "the tool is the one that was shown, twice",
          "runtime/writes/test_revalidation a_deploy_that_changes_the_tool_or_its_policy_asks_again",
          never("runtime/calls/approvals.py", "pending.tool.digest != request.definition"),
          never("runtime/calls/approvals.py",
                "_fingerprint(pending, request.approval_id, request.preview.effect) != signed")),
    guard("approved exactly", "the facts are as they were shown",
          "runtime/writes/test_revalidation changed_business_state_voids_the_approval_and_asks_again",
          ("runtime/calls/approvals.py", "ask_again(*changes) if changes else None", "None")),
    guard("approved exactly", "it has not expired, twice", "test_promises approved_exactly",
          ("core/decide.py", "now >= call.request.expires_at", "False"),
          ("store/ledger.py", "AND expires_at <= ?", "AND 0 > ?")),
    guard("approved exactly", "it is unused, twice",
          "runtime/writes/test_tampering a_journal_cut_back_to_the_decision_cannot_use_it_again",
          ("store/ledger.py", "if event.attempt == 1 else", "if False else"),
          ("store/ledger.py", 'raise _disagreement(f"key {key} was used before")', "pass")),
    guard("approved exactly", "a restore voids it",
          "runtime/writes/test_tampering a_decision_from_an_earlier_epoch_is_void",
          never("runtime/calls/approvals.py", "decision.signature.epoch != store.inbox.epoch")),
    guard("approved exactly", "on a server, asking is no licence",
          "server/test_runs having_asked_is_no_licence_to_approve",
          never("server/service/approvals.py", "not may_decide(who, preview)")),
    guard("approved exactly", "a session sends its CSRF token",
          "server/test_signing_in a_session_needs_its_own_csrf_token_to_change_anything",
          never("server/auth/callers.py", "not is_same(given, expected)")),
    guard("approved exactly", "a change comes from our origin",
          "server/test_signing_in a_session_needs_its_own_csrf_token_to_change_anything",
          never("server/middleware.py", "request.method not in callers.SAFE_METHODS")),
    guard("approved exactly", "a purge changes no live run",
          "documents/test_purging a_run_that_has_not_ended_fails_the_purge_until_it_has",
          ("documents/purge/purge.py", ' if run.is_live]', ' if False]')),
    guard("approved exactly", "blanked text is sealed",
          "documents/test_purging tampering_is_caught_before_and_after_a_purge[after]",
          ("store/codec.py",
           'hmac.compare_digest(sealed(key, row.link, fields_of(row.payload)).encode(), '
           'row.payload.encode())', 'True')),
    guard("approved exactly", "a purge seals no tampering",
          "documents/test_purging tampering_is_caught_before_and_after_a_purge[before]",
          ("store/admin/run_text.py", 'store.read(run)', 'pass')),
    guard("approved exactly", "a repeat waits for a person",
          "runtime/writes/test_conversations a_person_can_order_a_repeat_and_is_asked_even_for_an_ungated_tool",
          ("runtime/calls/approvals.py", " or repeated or ", " or ")),
    guard("approved exactly", "an ambiguous amount waits for a person",
          "runtime/writes/test_amounts an_amount_counts_as_its_writer_meant_it",
          ("runtime/calls/approvals.py", " or pending.has_an_ambiguous_amount", "")),

    guard("at most once", "a lost answer is a doubt", "test_promises at_most_once",
          ("runtime/writes/sending.py", "elif _surely_not_applied(outcome, failure) and", "elif")),
    guard("at most once", "only a destination that deduplicates is sent to again",
          "runtime/writes/test_writes an_absent_receipt_proves_nothing",
          never("runtime/writes/reconciling.py",
                "not (pending.tool.deduplicates and call.first_sent and call.first_sent.deduplicated)")),
    guard("at most once", "an identical write gets the first receipt",
          "runtime/writes/test_writes an_identical_write_proposed_again_gets_the_first_ones_receipt",
          ("runtime/calls/duplicate_calls.py", "first.landed and not self._pending.tool.repeatable", "False")),
    guard("at most once", "the database reserves a key once",
          "runtime/writes/test_tampering "
          "a_journal_cut_back_to_before_an_ungated_write_cannot_reserve_its_key_again",
          ("store/ledger.py", 'raise _disagreement(f"key {key} was used before")', "pass")),
    guard("at most once", "a restored run's writes are held",
          "service/ops/test_restore a_write_that_needs_no_approval_is_held_too",
          ("runtime/writes/steps.py", "restored_runs.must_hold(pending)", "False")),
    guard("at most once", "a conversation makes a write once",
          "runtime/writes/test_conversations a_later_turn_gets_the_first_receipt_and_is_told_so",
          ("runtime/calls/duplicate_calls.py", "(made := self._made) and not", "(made := None) and not")),
    guard("at most once", "a turn waits for an identical write",
          "runtime/writes/test_conversations a_write_in_doubt_is_not_sent_by_a_later_turn",
          never("runtime/writes/steps.py", "unfinished := duplicates.find_unfinished()")),
    guard("at most once", "turns that race see each other",
          "runtime/writes/test_conversations turns_that_race_write_once",
          never("store/conversations.py", "self._read() != self._lengths")),
    guard("at most once", "a lost store is refused",
          "runtime/test_lost_store a_lost_store_is_refused_until_its_owner_starts_anew",
          never("store/known_stores.py", "self._file.exists()")),
    guard("at most once", "a write settles before an interruption",
          "runtime/test_streaming a_write_in_flight_settles_before_its_run_is_interrupted",
          ("runtime/writes/steps.py", "run_shielded(sending.send(pending))", "sending.send(pending)")),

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
    guard("durable", "an alert that was not stored gets a 5xx",
          "server/test_alerts a_full_backlog_gives_503_and_the_retry_loses_nothing",
          ("server/error_responses.py", "status in (413, 429)", "False")),
    guard("durable", "an outage ends no run",
          "runtime/test_retries after_a_long_outage_a_run_goes_on_with_its_budgets_and_receipts",
          ("core/fold.py", "(FailureClass.BUDGET, *TEMPORARY)", "(FailureClass.BUDGET,)")),

    guard("scoped", "a run's tenant, twice", "test_promises scoped",
          ("store/journals.py", "tenant = ? AND id = ?", "? != '' AND id = ?"),
          ("runtime/stored/access.py", "viewer.tenant == requester.tenant and ", "")),
    guard("scoped", "a run's groups", "test_promises scoped",
          ("runtime/stored/access.py", " and set(requester.groups) <= set(viewer.groups)", "")),
    guard("scoped", "a conversation's groups", "test_promises scoped",
          ("runtime/stored/conversations.py", "v.is_visible_to(who) and ", "")),
    guard("scoped", "a collection's tenant",
          "documents/test_scope another_tenant_gets_neither_the_collection_nor_its_name[embedded]",
          ("documents/catalog.py", "_store(_key(tenant))", '_store(_key("default"))')),
    guard("scoped", "words, embedded", "documents/test_scope filtering_comes_before_ranking[embedded]",
          ("documents/index/embedded/storage.py", "restriction(restricted,", "restriction(None,")),
    guard("scoped", "vectors, embedded",
          "test_guards forbidden_passages_take_no_place_among_the_nearest[embedded]",
          ("documents/index/embedded/storage.py", " WHERE {scope_sql.in_scope}", "")),
    guard("scoped", "words, in PostgreSQL", "documents/test_scope filtering_comes_before_ranking[postgres]",
          ("documents/index/postgres/search.py", " AND {scope_sql.in_scope}", "")),
    guard("scoped", "vectors, in PostgreSQL",
          "test_guards forbidden_passages_take_no_place_among_the_nearest[postgres]",
          ("documents/index/postgres/vectors.py", "WHERE {scope_sql.in_scope} ", "")),
    guard("scoped", "the record has the last word",
          "test_guards a_passage_outside_the_scope_is_not_loaded_whatever_found_it",
          ("documents/index/view.py", "{condition} AND {self._scope_sql.in_scope}", "{condition}")),
    guard("scoped", "a route needs an identity",
          "test_guards a_route_that_forgets_to_ask_who_is_calling_is_closed",
          never("server/middleware.py", "who is None and path not in PUBLIC")),
    guard("scoped", "a token expires", "server/test_runs a_token_that_merely_expired_stops_no_run",
          ("store/identities.py", "kind not in kinds or expires_at <= self._db.now()", "kind not in kinds")),
    guard("scoped", "the host is ours",
          "server/test_signing_in an_unknown_host_name_is_refused_but_for_the_probes",
          ("server/middleware.py", "ipaddress.ip_address(name)", "pass")),
    guard("scoped", "a saved brief's requester may still read its sources",
          "research/saving/test_saving a_cited_source_that_the_requester_may_no_longer_read_voids_the_approval",
          never("research/saving/agent.py", "not access.admits(layout.audience(path), principal.groups)")),
    guard("scoped", "ignored roles grant none",
          "cli/test_trust ignored_roles_and_groups_grant_nothing_not_even_the_defaults",
          ("settings.py", ' or "roles" in found.ignored', "")),
    guard("scoped", "a server does not start on ignored settings",
          "cli/test_trust a_server_or_worker_does_not_start_without_its_settings",
          ("server/config.py", "settings.require_trust()", "pass")),
    guard("scoped", "a token stays in its tenant",
          "investigator/test_credentials each_source_gets_its_own_credentials_and_no_others",
          ("investigator/credentials.py", "incident.tenant == own_tenant and ", "")),
    guard("scoped", "only an alert's label is ever dropped",
          "investigator/test_servers an_alert_s_label_that_is_dropped_lets_in_no_other_environment",
          ("investigator/sources/scope.py", "name in self.from_alert and not any(", "not any(")),
    guard("scoped", "a renamed folder keeps its rule",
          "documents/test_restrictions a_renamed_folder_with_nothing_in_it_yet_stays_restricted",
          ("documents/restrictions/tracking.py", 'self._carry(self._same_identity())', 'self._carry(())')),
    guard("scoped", "a copy keeps its rule",
          "documents/test_restrictions copies_are_restricted_and_so_is_a_folder_that_was_moved_by_copying",
          ("documents/restrictions/tracking.py", 'self._carry(self._same_contents())', 'pass')),
    guard("scoped", "a file saved anew keeps its rule",
          "documents/test_restrictions "
          "a_file_that_is_renamed_and_saved_anew_before_sayso_looks_stays_restricted[True]",
          ("documents/restrictions/tracking.py", 'self._carry(lookalikes(lost, new))', 'pass')),
    guard("scoped", "a bare path is under the rules",
          "documents/test_restrictions a_bare_path_is_under_the_rules_of_the_collections_that_it_overlaps",
          ("documents/catalog.py", 'overlap(bare, one.roots)', 'False')),
    guard("scoped", "a conversation's receipts",
          "runtime/writes/test_conversations someone_who_lost_a_group_gets_neither_the_receipt_nor_a_second_write",
          ("runtime/stored/conversations.py", " and self.turn.is_visible_to(viewer)", "")),

    guard("private", "traces are redacted", "test_promises private",
          ("traces/json_records.py", "(redact if name in text else redact_secrets)(value)", "value")),
    guard("private", "reasoning stays in the store", "test_promises private",
          ("core/result.py", "replace(event, reply=replace(event.reply, opaque=None))", "event")),
    guard("private", "no collector is assumed",
          "traces/test_export without_a_collectors_address_no_exporter_is_even_made",
          ("traces/otel.py", "_send(run, _address(to))", "_send(run, to)")),
    guard("private", "ONNX Runtime reports nothing", "test_guards onnx_runtime_is_told_to_report_nothing",
          ("models/local/engine.py", 'os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")', "pass")),
    guard("private", "nor does it under the doctor", "test_guards onnx_runtime_is_told_to_report_nothing",
          ("service/ops/health_checks.py", 'if module == "onnxruntime":', "if False:")),
    guard("private", "no path leaves the server",
          "server/test_documents a_citation_opens_its_passage_and_nothing_shows_a_server_path",
          ("server/sanitised_runs.py", "aliases.within(value) if aliases else value", "value")),
    guard("private", "a folder's settings need trust",
          "cli/test_trust an_untrusted_file_sets_only_what_is_harmless_and_that_is_said_once",
          ("settings.py", "if TrustedFiles(home()).holds(file, content):", "if True:")),
    guard("private", "trust is for one content",
          "cli/test_trust trust_holds_for_that_content_at_that_path_until_it_is_revoked",
          ("trust.py", "hashlib.sha256(content)", "hashlib.sha256()")),
    guard("private", "an ignored store or gateway is not replaced by the default",
          "cli/test_trust a_program_does_not_fall_back_to_another_store_or_address",
          never("settings.py", "name in configuration.ignored and name in _no_fallback")),
    guard("private", "a token goes to its own address",
          "investigator/test_credentials a_flag_or_a_redirect_that_points_elsewhere_gets_no_token",
          ("investigator/credentials.py", "_parts(address) == _parts(other)", "True")),
    guard("private", "credentials are screened",
          "documents/formats/test_credentials "
          "an_export_of_credentials_is_skipped_whatever_its_name_and_format[oauth.json]",
          ("documents/formats/__init__.py",
           'map(credentials.screened, _parse(file, known))', '_parse(file, known)')),
    guard("private", "an older index is screened again",
          "documents/test_freshness an_index_that_older_readers_filled_stops_serving_credentials[embedded]",
          ("documents/layout.py", 'formats.READERS.encode() + ', '')),
    guard("private", "ignore files above hold",
          "documents/test_ignores any_folder_of_a_repository_gives_the_files_that_git_does_not_ignore[False]",
          ("documents/sources/ignores.py", 'found = found.entering(folder)', 'pass')),
    guard("private", "a new ignore rule holds at once",
          "documents/test_ignores a_long_lived_collection_obeys_a_new_ignore_file_from_the_next_call",
          ("documents/ingest/indexer.py", ' and not scanning.is_ignored(root, path)', '')),
    guard("private", "a crawl stays on its origin",
          "documents/sources/test_sites no_link_redirect_or_sitemap_leads_to_another_origin",
          never("documents/sources/remote/client.py", 'not url.startswith(f"{self.origin}/")')),
    guard("private", "an address loses its credentials",
          "documents/sources/test_sites credentials_in_the_address_are_used_and_go_nowhere_else",
          ("documents/sources/remote/site.py", "Address(normalised(parts.geturl()),", "Address(parts.geturl(),")),
    guard("private", "a purge reaches runs",
          "documents/test_purging no_byte_of_removed_text_is_left_in_the_home_and_all_else_stays",
          ("documents/purge/purge.py", 'run_text.overwrite(store, run)', 'pass')),
    guard("private", "an erasure waits for readers",
          "documents/test_purging an_open_reader_fails_the_erasure_until_it_has_gone[forget]",
          ("store/db/sqlite.py", 'self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]', 'False')),
    guard("at most once", "a repeat through the gate needs approval",
          "integrations/gate/test_command a_policy_frees_hides_and_refuses_and_every_call_is_journaled",
          ("integrations/mcp/gate/gate.py", "series if tool.writes else None", "None")),
    guard("durable", "a gate that is told to stop lets a write finish",
          "integrations/gate/test_command a_signal_lets_a_write_finish_and_its_result_is_kept[SIGTERM]",
          ("integrations/mcp/gate/gate.py", "futures.wait(under_way, DRAIN_SECONDS)", "pass")),
    guard("at most once", "a gate keeps a result for a caller who has gone",
          "integrations/gate/test_retries a_result_counts_as_delivered_only_if_its_caller_is_still_there",
          ("integrations/mcp/gate/gate.py", "await on_waiting(run)  # A caller", "pass  # A caller")),
    guard("scoped", "a gate's callers share no call",
          "server/test_gates callers_join_their_own_call_and_never_share_a_receipt",
          ("integrations/mcp/gate/gate.py", "who.tenant, who.name, tool.name", "who.tenant, tool.name")),
    guard("private", "a gate blanks its credentials",
          "integrations/gate/test_command resources_prompts_and_structure_pass_and_credentials_do_not",
          ("integrations/mcp/gate/upstream.py", "address.without_credentials(await answer)", "await answer")),
    guard("private", "a gate blanks the credentials in its headers",
          "integrations/gate/test_command credentials_in_headers_are_blanked_when_the_server_echoes_them",
          ("integrations/mcp/gate/address.py", "for header in self.headers.items()", "for header in ()")),
    guard("private", "a gate blanks the credentials in its command",
          "integrations/gate/test_command credentials_in_the_command_reach_no_answer_preview_or_error",
          ("integrations/mcp/gate/address.py", "*_settings_in(self.command), ", "")),
    guard("scoped", "access rules cover uploads", "server/test_uploads the_collections_rules_cover_uploads",
          ("documents/catalog.py", "[*rules, UploadRules(uploads, rules, _bare_roots(own))]", "rules")),
    guard("scoped", "gaps come from the viewer's own runs",
          "server/console/test_every_day "
          "a_gap_gathers_its_askers_is_hidden_from_strangers_and_closes_with_an_edit",
          ("server/service/gaps.py", "self.host.visible(records, who)",
           "self.host.visible(records, type(who)(who.name, who.tenant, ['board'], who.roles))")),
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
