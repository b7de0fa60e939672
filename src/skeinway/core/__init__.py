"""What every package shares: limits, errors, vectors, curves and flights."""
