"""Plays at a server that it knows only by its address, as a newcomer would."""

import re

import requests

from tests.support.table import PATIENCE, Player


def web():
    session = requests.Session()
    session.trust_env = False
    return session


class Account:
    """A keeper's REST client."""

    def __init__(self, url, token):
        self.url, self.session = url, web()
        self.session.headers["Authorization"] = f"Token {token}"

    def call(self, method, route, **body):
        response = self.session.request(method, f"{self.url}/api/{route}", json=body or None, timeout=PATIENCE)
        assert response.ok, response.text
        return response.content and response.json()


def play_the_demo(server):
    """Opens the link that the first run printed, and gives the frames of one turn."""
    player = Player(server.url, {"key": re.search(r"#key=(\S+)", server.log)[1]})
    try:
        return player.says("I search the desk.")
    finally:
        player.close()
