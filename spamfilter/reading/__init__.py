"""Bytes or text become a message, then tokens and features. No I/O happens here."""
