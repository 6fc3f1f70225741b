"""Training rows as arrays: encoded, sorted once, and shared by every tree grown on them."""
