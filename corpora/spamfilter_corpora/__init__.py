"""Starter messages, example tables and public corpora."""
