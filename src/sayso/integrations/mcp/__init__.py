"""The tools of an MCP server, behind the same gate as any other."""

from sayso.extras import needs_extra

with needs_extra("mcp"):
    from sayso.integrations.mcp.servers import ToolServer

__all__ = ["ToolServer"]
