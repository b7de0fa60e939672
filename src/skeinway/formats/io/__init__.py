"""Bytes, text, archives and folders, read and written within limits."""
