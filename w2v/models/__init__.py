"""The mathematics of each model. Nothing here opens a file or starts a thread."""
