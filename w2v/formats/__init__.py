"""Vector and model files, and writing any file safely."""
