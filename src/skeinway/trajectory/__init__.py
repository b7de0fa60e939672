"""Paths into timed curves: corner blending, time parameterisation and fitting."""
