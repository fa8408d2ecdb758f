"""From arc costs to zone orders, stop orders and fleet plans."""
