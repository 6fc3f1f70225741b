"""Fitting scorecards, in NumPy alone."""
