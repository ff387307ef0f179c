"""Read, split, index and search a person's documents."""
