"""Files that give a shape."""
