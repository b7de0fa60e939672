"""From a start and a goal to a short, smooth, timed route."""
