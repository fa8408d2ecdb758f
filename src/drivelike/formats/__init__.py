"""Challenge JSON, tables and snapshot files."""
