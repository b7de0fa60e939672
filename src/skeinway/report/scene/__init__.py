"""The world as shapes to draw."""
