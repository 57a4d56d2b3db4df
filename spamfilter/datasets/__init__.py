"""Mailboxes, labelled files and tables, read from disk."""
