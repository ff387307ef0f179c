"""Whether a sentence says what its evidence says. It lowers the risk of a false one, and proves nothing."""

from sayso.verify.conflicts import Disagreement, find_conflicts
from sayso.verify.findings import Evidence, Finding, Support, Verdict
from sayso.verify.guards import require_support, support_guardrail
from sayso.verify.judges import ModelJudge
from sayso.verify.quotes import misleading_cut
from sayso.verify.verifier import Judge, Verifier

__all__ = [
    "Disagreement",
    "Evidence",
    "Finding",
    "Judge",
    "ModelJudge",
    "Support",
    "Verdict",
    "Verifier",
    "find_conflicts",
    "misleading_cut",
    "require_support",
    "support_guardrail",
]
