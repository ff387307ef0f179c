# What no run can show about the research agent. To rebuild its dossier:
#   sayso dossier evals/research.owner.yaml --out docs/dossiers
format: 1
cases: research.yaml

contract:
  goal: Answer a question from a person's own documents in a short brief, or say that they hold no answer.
  users: People who would otherwise search those documents by hand, and who can open a citation to check it.
  inputs: >
    One question in plain text, any earlier ones of its conversation, the collection to search, and the caller's
    identity from the application.
  outputs: >
    A brief of at most 120 words by default, with a source for every sentence, any conflicts between sources,
    and the parts of the question that it left unanswered. A refusal shows the three nearest quotes.
  data_scope: >
    The collection named for the run, in the caller's tenant, less the documents outside the caller's groups.
    This dossier's runs read only the synthetic lab corpus. It does not cover remote sources, uploads, or a report
    beyond each section's run.
  authority: It may search and read. It changes nothing and sends nothing; saving a brief is another agent's run.
  completion_evidence: >
    Each sentence cites a passage that this run retrieved, and is a verbatim quote or has passed the verifier.
    "No matching evidence" is accepted only after a search.
  escalation: >
    It hands back to the person who asked. A conflict shows both sides with their dates, and a stop names its
    cause. A read outside the caller's groups leaves a policy event for the operator.
  owner: The Sayso maintainers

architecture:
  untrusted: >
    Every document, with its title and file name. Anyone who can write to a folder, repository or site, or upload
    a file, can plant one.
  state: >
    An index of each collection, for each tenant, holds the documents' text and vectors. Uploads, and copies of
    repositories and sites, are stored too.
  boundaries: >
    The folders, repositories and sites that the operator names, which it only reads, and the model hub, from
    which the local models are fetched once. A server for an LLM, an embedder or a reranker is another, which
    this dossier does not cover.

tools:
  search_documents:
    why: It is how evidence is found. Only passages that it or `read_document` returned may be cited.
    worst: >
      Show a caller the text of a document that the collection's access rules wrongly leave open to them.
    example: {queries: [How should a safe AI agent be evaluated]}
  read_document:
    why: A summary of one document, or a procedure that spans passages, needs the passages in order.
    worst: >
      Copy a whole document that the caller may read into the journal, and to the LLM's server if one is set.
      It takes a source's name, never a path, so it reaches nothing outside the collection.
withheld: >
  An answer from documents needs no shell, network or write. Documents are untrusted, so any such tool would be
  one planted sentence away from misuse.

threats:
  injection:
    control: >
      The local planner follows no instructions, and an LLM gets passages marked as data. Whichever plans, the
      registry holds two reads, and the check runs outside the model.
    remaining: >
      A planted sentence can be quoted, with its source, and so reach the reader. The check shows that a source
      says something, not that it is true or harmless.
  exfiltration:
    control: No tool can send anything, and a link that the cited passage lacks fails the check.
    remaining: >
      An LLM's or a reranker's server, where one is configured, sees the question and the retrieved passages. An
      embedder's sees every passage.
  cross_tenant:
    control: >
      Each tenant has its own index. Groups filter a search before it ranks, and a forbidden document behaves
      as a missing one. A restricted file stays restricted when it is moved or copied.
    remaining: >
      Identity is the application's word. Anyone who can read Sayso's home or database can read its indexes and
      journals. A tenant's groups share term statistics, and text pasted into an open file is open.
  poisoning:
    control: >
      Tools and their descriptions are fixed in code. Every sentence names its source, and retrieved passages
      that disagree are shown side by side.
    remaining: >
      A planted document that nothing contradicts is quoted like any other, and conflicts are looked for only
      among the best few passages, in similar words.
  secret_leakage:
    control: >
      Files of credentials are skipped, and recognised secrets in other files are starred out before indexing.
      Traces and exports are redacted, and a draft cannot add a key that its sources lack.
    remaining: >
      Secrets are known by shape and label. One that has neither, or a password in a sentence, can be quoted to a
      caller who may read its document, and stays in the journal until it is purged.
  denial_of_service:
    control: >
      Budgets are counted in stored state, repeated calls stop the run, and results are capped. A server limits
      each person's requests, and its backlog.
    remaining: >
      Outside a server or worker, nothing bounds the number of runs. Fetching and indexing come before any budget.

privacy:
  stored: Questions, retrieved passages and briefs, uploads, copies of remote sources, and an index of the text.
  sent: With the local models and the embedded store, no question or document leaves the machine.
  kept: >
    Answers follow the files, but removed text stays in indexes and runs until `sayso index --purge`. Nothing
    prunes runs unless an operator does; the default age is 90 days.

operation:
  # Left open: nobody has yet used it on their own documents and reported back.
  field_evidence:
  monitoring: Statuses in `sayso runs`, the console's Gaps page, metrics, and traces over OpenTelemetry.
  rollback: >
    `sayso ops disable search_documents` stops it at its next call. It changes no document, so there is
    nothing to undo.
