"""From training rows to an unpruned tree."""
