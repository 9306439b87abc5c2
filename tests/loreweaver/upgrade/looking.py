"""Reads a room through the routes and frames that every release has."""

from tests.support.table import Player

ROUTES = ["transcript/", "variables/", "stat-data/", "exposure/", "clock/", "facts/", "summary/", "seats/", "scripts/"]
WORLD = ["variables/", "stat-data/", "clock/", "facts/", "summary/"]


def look_at(get):
    """`get` takes a route of the room, and gives its JSON."""
    turns = get("turns/")["results"]
    return {route: get(route) for route in ROUTES} | {"turns": [get(f"turns/{turn['number']}/") for turn in turns]}


def world_of(get):
    return {route: get(route) for route in WORLD}


def joining(url, key, **join):
    player = Player(url, {"key": key}, **join)
    player.close()
    return player.on_join
