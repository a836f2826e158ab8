"""The `w2v` program, and the commands that belong to no model."""
