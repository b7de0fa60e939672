"""The flight that a vehicle will really fly, predicted from its curves."""
