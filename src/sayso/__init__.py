"""Sayso: nothing on the model's say-so, nothing without yours."""
