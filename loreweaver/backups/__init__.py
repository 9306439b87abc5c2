"""A backup is a zip that any later release, on either database, can restore. docs/deploy.md gives its layout."""
