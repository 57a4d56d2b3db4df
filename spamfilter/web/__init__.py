"""The HTTP service: API, keys and console."""
