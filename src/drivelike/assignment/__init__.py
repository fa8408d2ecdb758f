"""Which vehicle takes which stop, as the planner would have it."""
