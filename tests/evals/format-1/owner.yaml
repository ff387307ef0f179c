format: 1
cases: cases.yaml
contract:
  goal: Say what a ticket is about.
  users: Support staff.
  inputs: A question.
  outputs: A sentence.
  data_scope: Tickets.
  authority: Reading.
  completion_evidence: A ticket was read.
  escalation: Back to the person who asked.
  owner: The support team
architecture: {untrusted: Tickets., state: No other., boundaries: The ticket system.}
tools:
  read_ticket: {why: It is the job., worst: Shows a ticket., example: {ticket_id: T-1}}
withheld: It needs no others.
threats:
  injection: &defence {control: The registry and the guardrail., remaining: A misleading answer.}
  exfiltration: *defence
  cross_tenant: *defence
  poisoning: *defence
  secret_leakage: *defence
  denial_of_service: *defence
privacy: {stored: Tickets., sent: Nothing., kept: For 90 days.}
operation: {field_evidence: A month at the desk., monitoring: Daily review., rollback: Switch the tool off.}
no_match_case: no-such-ticket
