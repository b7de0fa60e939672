"""A mission's steps as segments, and what must hold before any is planned."""
