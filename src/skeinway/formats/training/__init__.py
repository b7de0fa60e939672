"""Recipes, weights, checkpoints and training logs."""
