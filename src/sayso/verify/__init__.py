"""Check sentences against their evidence."""
