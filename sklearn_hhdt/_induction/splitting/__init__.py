"""From the rows of one node to its best test."""
