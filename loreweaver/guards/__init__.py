"""What keeps one client from using up the server."""
