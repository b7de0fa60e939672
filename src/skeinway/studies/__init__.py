"""The two papers' experiments, with their figures set beside ours."""
