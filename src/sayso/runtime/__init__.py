"""The driver that advances runs, and the gate that every tool call passes."""
