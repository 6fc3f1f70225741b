"""What users pass as X, y and weights, turned into arrays. There is one path for all of it."""
