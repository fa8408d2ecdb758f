"""From history to a snapshot, and from a snapshot to stop orders."""
