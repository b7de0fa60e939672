"""Formations, their followers, and the filter that keeps them safe."""
