"""Adding up the leaves, in registers or in memory."""
