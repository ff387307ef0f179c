"""Stand-ins for LLM providers, and a real local server."""
