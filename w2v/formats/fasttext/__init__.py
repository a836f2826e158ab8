"""fastText's `.bin` and `.ftz` files, and the arrays of the models that are stored in them."""
