"""The rules of a run: events, state, decisions, budgets and failures. Nothing here does I/O."""
