"""Messages, who sees them, and the frames that carry them. Nothing here writes."""
