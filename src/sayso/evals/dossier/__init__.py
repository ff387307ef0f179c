"""Whether an agent is fit to release, from its configuration, fresh runs and its owner's word."""
