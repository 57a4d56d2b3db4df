"""Marking mail on its way to a mailbox: the pipe, the milter and spamd."""
