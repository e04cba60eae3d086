"""The results store: its columns, reading it, and resuming a study."""
