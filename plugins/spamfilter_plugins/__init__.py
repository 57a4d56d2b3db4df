"""Connects spamfilter to mail and chat systems, through its public API alone."""
