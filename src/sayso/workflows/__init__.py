"""Work that takes more than one run."""
