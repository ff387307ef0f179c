"""Sayso as an MCP server: tools that only read, and gates, over stdio or inside `sayso serve`."""

from importlib import import_module

from sayso.extras import needs_extra

with needs_extra("mcp"):
    import_module("mcp.server.streamable_http_manager")
