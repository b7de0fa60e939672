"""Benchmarks against Skybrush's own firmware and library, which are built elsewhere."""
