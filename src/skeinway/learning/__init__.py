"""The decision process, its rewards, and the Q-learner."""
