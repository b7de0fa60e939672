"""The decision process as Gymnasium environments."""
