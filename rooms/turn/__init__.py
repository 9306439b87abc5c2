"""Queues, claims, plays and commits turns."""
