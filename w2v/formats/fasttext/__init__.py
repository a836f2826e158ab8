"""fastText's `.bin` and `.ftz` files, and the arrays of a model that has to fill one."""
