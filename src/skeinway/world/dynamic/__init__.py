"""Obstacles that move along known tracks."""
