"""The decision process as Gymnasium and PettingZoo environments."""
