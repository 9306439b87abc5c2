"""One function for each thing that a person can do. Each checks its own permission."""
