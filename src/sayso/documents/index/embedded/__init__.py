"""Collections in a folder: each index is a SQLite record, with a word index and a sketch derived from it."""
