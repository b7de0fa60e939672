"""Multi-agent path finding on a roadmap, and the flight that follows from it."""
