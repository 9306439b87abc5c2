"""The `hooks` command: tools for authors, which need no server."""
