"""How like the driver's a route is, how long, and how late."""
