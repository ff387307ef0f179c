# What no run can show about the publishing agent. To rebuild its dossier:
#   sayso dossier evals/publishing.owner.yaml --out docs/dossiers
format: 1
cases: publishing.yaml
no_match_case: no-evidence-leaves-nothing-to-save

contract:
  goal: Save one checked brief or report as one file, after a person has read what it will say.
  users: Whoever asked for the brief, and the person who approves the save. They may be the same.
  inputs: >
    The id of a completed question or report, and a file's real path or, on a server, its name in a destination.
    It takes no text.
  outputs: >
    A Markdown, HTML or Word file, or a filled-in questionnaire, and a receipt. Otherwise a named stop, with the
    file as it was.
  data_scope: >
    That run, as its caller may see it; the versions of the files that it cites; the target. This dossier's runs
    save only briefs, as Markdown.
  authority: >
    Create one file, or replace a text file of at most 1 MB, once, on an unexpired approval of that exact call.
    On a server it replaces only Markdown.
  completion_evidence: The receipt of the write, stored under the call's idempotency key.
  escalation: >
    Every save waits for a person. A rejection ends the run, and a brief may be redrafted, at most twice. A
    write whose outcome cannot be established waits for `sayso ops reconcile`.
  owner: The Sayso maintainers

architecture:
  untrusted: The quotes, a questionnaire's own content, the path, and whatever the target file already holds.
  state: The approval, the reserved key and the receipt are flushed to disk before anything depends on them.
  boundaries: The local file system, with the rights of the process that resumes the run.

tools:
  save_brief:
    why: It is the whole job. It reads the text from the stored run, so no unchecked answer can be saved.
    worst: >
      Replace a short text file that the process may write, if an approver ignores the diff, or put restricted
      quotes where others can read them. A replaced file's old text survives only in the preview.
    example: {}  # The case file's own arguments: the lab brief, and a file in an empty folder.
withheld: >
  It has no model to mislead, and no tool that deletes, appends or sends. Research and saving are separate runs,
  so the agent that reads untrusted documents never holds a write.

threats:
  injection:
    control: No model takes part, and the tool has no argument for text.
    remaining: >
      A planted sentence that the brief quotes is saved with it, unless the approver notices. The preview of a
      questionnaire shows its answers, not what else the file came with.
  exfiltration:
    control: >
      The approved path must be the real one, with no link or `..` in it. The preview says that the quotes go to
      whoever can read the file. Quoted links and images are saved as inert text, and no answer becomes a formula.
    remaining: Sayso does not know who can read the target's folder, or whether it is synchronised elsewhere.
  cross_tenant:
    control: The brief is fetched as the caller, and a run that they may not see is a missing one.
    remaining: Once saved, the file is outside the collection's access rules.
  poisoning:
    control: >
      Only a completed question or report can be saved, and only while its sources are unchanged and the requester
      may still read them.
    remaining: A brief that faithfully quotes a planted document is saved like any other.
  secret_leakage:
    control: Recognised secrets in documents are starred out before indexing. Traces are redacted, previews included.
    remaining: The file holds the question and the quotes unredacted, as the approver saw them.
  denial_of_service:
    control: A run is one call with at most five attempts, and an unanswered approval expires after a day.
    remaining: Only a server's request rate limits how many saves one person may put before the approvers.

privacy:
  stored: The preview, with the brief and a diff against the old file; the approver's name and decision.
  sent: >
    With the embedded store, nothing leaves the machine, except a notice to the webhook if one is set. That holds
    none of the brief's text.
  kept: The file stays until someone deletes it. Pruning erases the preview's text and keeps the decision.

operation:
  # Left open: nobody has yet used it on their own documents and reported back.
  field_evidence:
  monitoring: "`sayso approvals` lists what waits, and `sayso ops audit` verifies every decision."
  rollback: "`sayso ops disable save_brief` stops every save, approved ones too. A saved file is removed by hand."
