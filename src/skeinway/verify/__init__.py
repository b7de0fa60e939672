"""The continuous check of a flight against a world and its limits."""
