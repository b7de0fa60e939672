"""A flight, and what its file carries besides curves."""
