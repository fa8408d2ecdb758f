"""From a model and a day to a plan that keeps the day's constraints."""
