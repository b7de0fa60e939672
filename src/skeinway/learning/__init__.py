"""Reinforcement learning: the Q-network, and the recipes that train it."""
