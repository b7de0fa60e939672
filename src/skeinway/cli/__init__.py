"""The skeinway command."""
