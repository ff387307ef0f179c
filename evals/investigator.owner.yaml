# What no run can show about the investigator. To rebuild its dossier:
#   sayso dossier evals/investigator.owner.yaml --out docs/dossiers
format: 1
cases: investigator.yaml
no_match_case: an-empty-read-supports-no-claim

contract:
  goal: Rank the likeliest causes of an incident, with evidence, and say what was not looked at.
  users: On-call engineers, who can open an observation to check it and who decide what to do.
  inputs: An alert or a description with a time, the sources to read, and the caller's identity.
  outputs: >
    A summary in three lines, up to three suspects with their observations, a timeline, and an account of what
    was read, what is unanswered and why it stopped.
  data_scope: >
    One window of one incident's sources, in one tenant, fixed before the run starts. This dossier's runs read
    only the metrics and logs of the invented export in examples/incident, so it does not cover traces, change
    files, Prometheus, Loki or runbooks.
  authority: It may read. It restarts nothing, silences nothing and closes no incident.
  completion_evidence: >
    Every source was read whole, or is named as truncated, unavailable or failed. Each suspect cites a stored
    observation of a change in that service.
  escalation: It hands back to the engineer, with what it had read however it stopped.
  owner: The Sayso maintainers

architecture:
  untrusted: >
    Log lines, traces, change records, metric and service names, and the alert's text. Anyone who can cause a log
    line can plant one.
  state: Observations are kept in the run's journal. Lock files cap the requests to each server.
  boundaries: >
    The export's folder, the runbooks and the servers that the operator names, which it only reads. An address in
    an alert is never contacted. With `--model`, that LLM's server is another.

tools:
  read_metric_files:
    why: Changes in metrics, and the call graph, tell a cause from its victims.
    worst: Spend minutes on a large export. It takes no path, and follows no link out of the folder.
    example: {}
  read_log_files:
    why: New errors and missing steps show faults that metrics do not.
    worst: Copy sample lines, with any personal data in them, into the journal and to the LLM's server if one is set.
    example: {}
  open_observation:
    why: An LLM is shown one line for each observation, and may need the samples behind one.
    worst: Show again what this same run has already read.
    example: {id: obac66a}
withheld: >
  Logs are untrusted, so a tool that restarts, scales or silences would be one planted line away from an outage.
  No tool takes a server's query, a path, a time or an address, since any of those could reach outside the
  incident.

threats:
  injection:
    control: >
      The statistical planner follows no instructions. Whichever plans, the registry holds only reads, and a
      check outside the model refuses a finish until every source that is switched on has been tried.
    remaining: A planted line can be quoted as evidence, and so reach the reader.
  exfiltration:
    control: >
      Tools send only queries, to the servers that the operator named. None of a model's own words reach an
      accepted report.
    remaining: A hosted LLM, where one is configured, sees the alert and the observations.
  cross_tenant:
    control: Every call is authorised against the incident's tenant, and an observation opens only in its own run.
    remaining: >
      On a shared Prometheus or Loki, the scope is only as narrow as the labels, tenant and login that the operator
      gives. Labels do not narrow an export.
  poisoning:
    control: Each observation names its file and line or its query, and the statistics' first choice is always named.
    remaining: Whoever can write errors into a log can make that service, or one that they name, a suspect.
  secret_leakage:
    control: >
      Secrets are redacted from log lines and change records before they are stored. A server's credentials are
      never stored, and go to one address.
    remaining: >
      Redaction goes by shape and label. The alert's text, and personal data in a sample line, stay in the journal.
  denial_of_service:
    control: Budgets bound a run, logs are streamed in bounded memory, and requests to a server are capped across runs.
    remaining: >
      The caps hold for one home on one machine. Only a worker's slots cap how many runs read files at once, and
      commands have none.

privacy:
  stored: The alert, series thinned to 40 points, and up to three sample lines for each changed log pattern.
  sent: With the statistical planner and the embedded store, only queries to the servers that the operator named.
  kept: Nothing prunes runs unless an operator does; the default age is 90 days.

operation:
  # Left open: it has been measured on injected faults, and not yet used on call.
  field_evidence:
  monitoring: Statuses in `sayso runs`, and reviewers' marks in `sayso runs costs --agent investigator`.
  rollback: >
    `sayso ops disable` stops any of its tools at the next call, and reports name that source as unavailable. It
    changes nothing, so there is nothing to undo.
