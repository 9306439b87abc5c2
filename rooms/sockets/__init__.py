"""Websockets, and what a server process runs beside them."""
