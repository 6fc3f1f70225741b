"""The table of components, and all that follows from it: checks, plans, grids and words."""
