"""Whole runs, from flags to files."""
