"""From a mission to a verified flight and its files."""
