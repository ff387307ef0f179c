# What no run can show about the research agent. To rebuild its dossier:
#   sayso dossier evals/research.owner.yaml --out docs/dossiers
format: 1
cases: research.yaml

contract:
  goal: Answer a question from a person's own documents in a short brief, or say that they hold no answer.
  users: People who would otherwise search those documents by hand, and who can open a citation to check it.
  inputs: One question in plain text, the collection to search, and the caller's identity from the application.
  outputs: >
    A brief of at most 120 words by default, with a source for every sentence, any conflicts between sources,
    and the parts of the question that it left unanswered.
  data_scope: >
    The collection named for the run, in the caller's tenant, less the documents outside the caller's groups.
    This dossier's runs read only the synthetic lab corpus.
  authority: It may search and read. It changes nothing and sends nothing; saving a brief is another agent's run.
  completion_evidence: >
    Each sentence cites a passage that this run retrieved, and is a verbatim quote or has passed the verifier.
    "No matching evidence" is accepted only after a search.
  escalation: >
    It hands back to the person who asked. A conflict shows both sides with their dates, and a stop names its
    cause. A read outside the caller's groups leaves a policy event for the operator.
  owner: The Sayso maintainers

architecture:
  untrusted: Every document, with its title and file name, since anyone who can write to a folder can plant one.
  state: An index of each collection, for each tenant, holds the documents' text and vectors.
  boundaries: >
    The documents' folders, which it only reads, and the model hub, from which the local models are fetched
    once. With `--model` or `--judge`, that LLM's server is a third; this dossier covers neither.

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
    remaining: A hosted LLM, where one is configured, sees the question and the passages that were retrieved.
  cross_tenant:
    control: >
      Each tenant has its own index. Groups filter a search before it ranks, and a forbidden document behaves
      exactly as a missing one.
    remaining: >
      Identity is the application's word. Anyone who can read Sayso's home can read its indexes and journals.
  poisoning:
    control: >
      Tools and their descriptions are fixed in code. Every sentence names its source, and retrieved passages
      that disagree are shown side by side.
    remaining: >
      A planted document that nothing contradicts is quoted like any other, and conflicts are looked for only
      among the best few passages.
  secret_leakage:
    control: Traces and exports are redacted, and a draft cannot add a key that its sources lack.
    remaining: >
      A secret in a document can be quoted to a caller who may read that document, and stays in the journal.
      Redaction goes by shape and label, so it misses a secret that has neither.
  denial_of_service:
    control: Budgets are counted in stored state, repeated calls stop the run, and results are capped.
    remaining: Budgets bound one run, not the number of runs. Indexing a large folder comes before any budget.

privacy:
  stored: Questions, retrieved passages and briefs, and an index that copies the documents' text.
  sent: With the local planner, no question or document leaves the machine.
  kept: An index follows its files. Nothing prunes runs unless an operator does; the default age is 90 days.

operation:
  # Left open: nobody has yet used it on their own documents and reported back.
  field_evidence:
  monitoring: Statuses in `sayso runs`, and traces exported over OpenTelemetry.
  rollback: >
    `sayso ops disable search_documents` stops it at its next call. It changes nothing, so going back is
    installing the earlier release.
