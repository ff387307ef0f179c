"""The research agent: from a question and a person's documents to a cited, checked brief."""

from sayso.documents.filters import Filters
from sayso.research.agent import ask, research_agent, research_tools
from sayso.research.brief import Brief, Citation, Conflict, Sentence
from sayso.research.check import BriefCheck
from sayso.research.planner import LocalPlanner

__all__ = [
    "Brief",
    "BriefCheck",
    "Citation",
    "Conflict",
    "Filters",
    "LocalPlanner",
    "Sentence",
    "ask",
    "research_agent",
    "research_tools",
]
