"""Preparing text: everything here takes text and gives text."""
