"""Training on an NVIDIA card."""
