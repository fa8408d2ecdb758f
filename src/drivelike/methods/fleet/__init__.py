"""From a planner's history to a fleet model, and from that to a day's plan."""
