"""Learn how drivers and planners really order their stops, and plan new routes the same way."""
