"""How like the drivers' a plan is, and how sure that is: scores, backtests and comparisons."""
