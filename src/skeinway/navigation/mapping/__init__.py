"""The local map that scans build."""
