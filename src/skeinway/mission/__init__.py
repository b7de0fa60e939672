"""Mission files, their steps carried out in order, and the result."""
