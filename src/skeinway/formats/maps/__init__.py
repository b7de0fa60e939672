"""Readers of maps, and what they share."""
