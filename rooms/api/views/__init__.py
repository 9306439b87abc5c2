"""Each view parses its request, calls an action, and shapes the answer. The rules are in `rooms.actions`."""
