"""From an unpruned tree to pruned trees with answers, and to their results on test rows."""
