"""The scanner, its range image, and the motion that successive scans show."""
