"""A planner for each kind of segment, and deconfliction with moving obstacles."""
