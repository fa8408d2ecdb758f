"""Days, routes, schedules and plans: the plain data that every layer shares."""
