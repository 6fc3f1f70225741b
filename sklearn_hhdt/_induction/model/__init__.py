"""A fitted tree: its tests, its answers, and prediction. Nothing here knows of training."""
