"""Plain rules that need no database: dice, the clock, the world and its undo patches."""
