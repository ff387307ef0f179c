"""Scripted models, a fake clock and injected faults."""
