"""LLM adapters. A provider is one row of `PROVIDERS`, and one file for its wire format."""

from sayso.models.llm.providers import llm

__all__ = ["llm"]
