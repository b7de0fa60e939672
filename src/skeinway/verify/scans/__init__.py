"""Branch and bound over cubic curves: one scan for each quantity that has a limit."""
