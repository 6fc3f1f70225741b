"""What a kernel reports, since it may neither allocate nor raise. `engine` acts on it."""

DONE, CANCELLED, TOO_MANY_COPIES, UNKNOWN_CODE = range(4)
# After these, the kernel is given what it lacks and is called again.
NEEDS_NODES, NEEDS_ITEMS, NEEDS_ROWS, NEEDS_SUMS, NEEDS_BUDGET_ROOM, NEEDS_GROUPS = range(4, 10)
