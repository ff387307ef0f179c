"""The incident investigator: the one loop, with tools that read telemetry and a statistical planner."""
