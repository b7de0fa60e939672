"""The terrain: its heights and slopes, its water, and what stands on it."""
