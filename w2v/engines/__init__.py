"""Who runs a model's chunks."""
