"""Sayso's gate under other frameworks. `mcp` and `openai_agents`, each an extra, are modules of this one."""

from sayso.integrations.gated import Gated

__all__ = ["Gated"]
