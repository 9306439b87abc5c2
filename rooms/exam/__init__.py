"""An exam that tells a keeper whether a model can run a game."""
