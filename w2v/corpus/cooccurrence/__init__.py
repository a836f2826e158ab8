"""Which words occur near which, counted exactly in a fixed amount of memory."""
