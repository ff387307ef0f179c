"""The research agent: from a question to a checked brief."""
