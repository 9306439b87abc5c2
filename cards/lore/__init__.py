"""Decides which lore entries join a turn's prompt."""
