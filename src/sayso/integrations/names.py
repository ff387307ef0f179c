"""The agents that integrations' runs are stored under. Reading these needs no extra."""

GATED = "gated:"
"""Followed by the tool's name."""
PINNING = "mcp-pins"
