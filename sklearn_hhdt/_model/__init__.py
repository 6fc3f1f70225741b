"""A fitted model, and what its answers mean. Nothing here is compiled, or knows of training."""
