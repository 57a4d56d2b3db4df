"""Sorting a person's mailbox, and learning from how they sort it."""
