"""Sayso as an MCP server: four tools that only read, over stdio or inside `sayso serve`."""

from sayso.extras import needs_extra

with needs_extra("mcp"):
    from sayso.server.mcp.protocol import endpoint, serve_stdio

__all__ = ["endpoint", "serve_stdio"]
