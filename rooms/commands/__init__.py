"""Dot commands, for the chat and REST alike."""
