"""Plays at a server that it knows only by its address, as a newcomer would."""

import re

import requests

from tests.support.table import Player


def web():
    session = requests.Session()
    session.trust_env = False
    return session


def play_the_demo(server):
    """Opens the link that the first run printed, and gives the frames of one turn."""
    player = Player(server.url, {"key": re.search(r"#key=(\S+)", server.log)[1]})
    try:
        return player.says("I search the desk.")
    finally:
        player.close()
