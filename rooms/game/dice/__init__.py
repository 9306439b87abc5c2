"""Dice notation: reading it, throwing it, and wording the result."""
