"""Turning text into a vocabulary and a stream of word ids, and counting what occurs together in it."""
