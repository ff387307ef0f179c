"""`sayso serve`: the HTTP API, the console and the MCP endpoint, over one application layer."""
