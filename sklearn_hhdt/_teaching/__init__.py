"""The teacher, and the synthetic rows that it labels."""
