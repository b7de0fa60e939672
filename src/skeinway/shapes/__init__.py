"""Patterns, text, images and meshes as the slots of a formation, and their colours."""
