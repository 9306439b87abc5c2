"""`python -m tests.loreweaver.backups.make` adds the backup and the export of the release in pyproject.toml.

Run it after the release's last migration. It overwrites nothing. test_backups.py says what they hold.
"""

import os
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from cards.library import bundled_module  # noqa: E402
from tests.loreweaver.test_backups import CAMPAIGN_SEATS, KEYS  # noqa: E402
from tests.support.processes import ServerProcess, run  # noqa: E402
from tests.support.table import Player  # noqa: E402
from tests.support.visitor import Account, play_the_demo  # noqa: E402

HERE = Path(__file__).resolve().parent
SET_KEYS = f"""
from rooms.models import Seat
from rooms.store.members import hash_of

for name, key in {KEYS}.items():
    Seat.objects.filter(name=name).update(key_hash=hash_of(key))
"""


def room_with_the_module(url, keeper, name):
    room = f"rooms/{keeper.call('POST', 'rooms/', name=name)['id']}"
    file, filename = bundled_module("en")
    keeper.session.post(f"{url}/api/{room}/cards/", files={"file": (filename, file)}).raise_for_status()
    return room


def play_the_investigation(url, keeper):
    room = room_with_the_module(url, keeper, "Investigation")
    ada, bo, _gil = (
        keeper.call("POST", f"{room}/seats/", name=name, role=role)
        for name, role in [("Ada", "player"), ("Bo", "player"), ("Gil", "keeper")]
    )
    handout = next(handout for handout in keeper.call("GET", f"{room}/handouts/") if handout["pictures"])
    keeper.call("POST", f"{room}/handouts/", title=handout["title"], to=[ada["id"]])
    with closing(Player(url, ada)) as player:
        player.types(f".pc claim {player.on_join.state['free'][0]['name']}")
        player.types(".st keepsake=marker-sheet")
        player.types(".w Gil marker-whisper")
        player.says(".secret I pocket the marker-secret.")
        keeper.call("PUT", f"{room}/round/", pace="round")
        keeper.call("POST", f"{room}/messages/", mode="note", text="marker-note")
        # The round waits for Ada, and goes on waiting once nobody is online.
        with closing(Player(url, bo)) as other:
            other.types("I hold the door.")


def play_the_campaign(url, keeper):
    """Gives the room's export."""
    room = room_with_the_module(url, keeper, "Campaign")
    seats = (keeper.call("POST", f"{room}/seats/", name=name, role=role) for name, role in CAMPAIGN_SEATS.items())
    cy, di, max_ = (Player(url, seat) for seat in seats)
    with closing(cy), closing(di), closing(max_):
        cy.types(f".pc claim {cy.on_join.state['free'][0]['name']}")
        for command in (".pace each", ".dice keeper", ".npc add Wolf hp=11", ".at +9h marker-alarm", ".reveal Dray"):
            max_.types(command)
        for command in (".inv add 3 marker-item", ".journal add Hunch: marker-entry", ".limits add spiders"):
            cy.types(command)
        cy.says("I wait for an hour.")
        max_.types(".reword")
        cy.read_turn()
        max_.types(".dice players")
        cy.says("I listen at the door.")
    return keeper.session.get(f"{url}/api/{room}/export/").content


def make(path):
    with tempfile.TemporaryDirectory() as folder:
        with ServerProcess(data_dir=folder) as server:
            for _ in range(2):
                play_the_demo(server)
            keeper = Account(server.url, run("drf_create_token", "keeper", data_dir=folder).stdout.split()[2])
            keeper.call("POST", "rooms/1/seats/", name="Kit", role="keeper")
            play_the_investigation(server.url, keeper)
            export = play_the_campaign(server.url, keeper)
        for command in (["shell", "--command", SET_KEYS], ["backup", path]):
            result = run(*command, data_dir=folder)
            assert result.returncode == 0, result.stderr
    (HERE / "exports" / path.name).write_bytes(export)


if __name__ == "__main__":
    project = tomllib.loads((HERE.parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    make(HERE / f"{project['version']}.zip")
