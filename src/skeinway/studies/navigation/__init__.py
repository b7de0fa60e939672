"""The study of flying by scans."""
