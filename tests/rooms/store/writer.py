"""One process of the kept room's property test. It does each step that it reads, and answers with what is out of date.

It plays turns itself, with the rehearsal keeper, so that nothing happens between steps.
"""

import json
import random
import sys
import uuid
from contextlib import suppress
from dataclasses import asdict

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.models.signals import post_save
from django.test import Client

from hooks.base.errors import Refusal
from hooks.models import Skill
from loreweaver.backups import restore_backup, write_backup
from rooms.actions import inputs, watching
from rooms.commands.running import run_command
from rooms.keeper.pending import PendingTurn
from rooms.models import ModelProfile, Room, Turn
from rooms.store import kept
from rooms.store.members import Member
from rooms.store.table import table_state, values_state
from rooms.turn.claim import claim_turn
from rooms.turn.commit import commit_turn
from rooms.turn.runner import play_claim, play_waiting
from tests.support.cards import as_json, card
from tests.support.table import Table, client_for, make_keeper, skill_zip, upload

SCRIPT = """
defineVariable("coins", { kind: "number", default: 10, per: "character" });
on("turn_start", ({ player }) => { incvar("tide"); incvar("coins", 1, { of: player }) });
on("render", ({ player }) => emitUI({ kind: "stat", label: "Purse", value: getvar("coins", { of: player }) }));
"""
NOTES = "# Harbour\n\n## Opening\n\nFog, {n}.\n\n## Handout: Letter\n\nCome at {n}.\n"
KEEPERS_COMMANDS = [
    *(
        ".undo",
        ".undo 2",
        ".retry",
        ".cancel",
        ".go",
        ".pace round",
        ".pace each",
        ".edit Fog {n}.",
        ".note Hurry {n}.",
    ),
    *(".narrate Rain {n}.", ".show Letter", ".var set tide {n}", ".var set town.mood {n}", ".var expose town"),
    *(".var hide town", ".skill enable lantern", ".skill disable lantern", ".card remove Harbour", ".opening 1"),
]
PLAYERS_COMMANDS = [".r 1d6", ".ooc Oh {n}.", ".secret I hide {n}.", ".pass", ".st luck={n}", ".pc claim Ines"]


def plain(row):
    # The lease is renewed outside the lock, and no reader of a kept room looks at it.
    return row and {f.attname: getattr(row, f.attname) for f in row._meta.fields if f.name != "lease_until"}


def describe(room):
    """Reads every part, so that the next write finds them all in memory."""
    world = vars(room.world) | {"tree": (room.world.tree.data, room.world.tree.shape)}
    world["last_derived"] = {of: room.world.derived_values(of) for of in room.world.sheets}
    rows = ("free_characters", "open_turns", "cards")
    return {name: list(map(plain, getattr(room, name))) for name in rows} | {
        "state": [plain(row) for row in (room.state, room.room, room.room.model_profile, room.state.summary)],
        "world": (world, list(room.world.declarations), room.variable_ids),
        "seats": [(plain(seat), plain(seat.character), seat.online) for seat in room.seats],
        "story": room.story,
        "handouts": room.handouts,
        "scripts": [*map(plain, room.scripts.hooks), *map(plain, room.scripts.skills), room.scripts.declared],
        "frames": (asdict(table_state(room)), asdict(values_state(room, room.seats))),
    }


class Writer:
    """Each public method is a kind of write. One that is refused is a step like any other."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.n = self.random.randrange(100)
        self.room, self.account = Room.objects.get(), User.objects.get(username="kim")
        self.api, self.path = client_for(self.account), f"/api/rooms/{self.room.pk}"

    def command(self, text, **more):
        self.api.post(f"{self.path}/commands/", {"text": text.format(n=self.n)} | more)

    def _seat(self):
        return self.random.choice(self.room.seats.select_related("room", "character"))

    def act(self):
        inputs.act(Member.of_seat(self._seat()), f"I roll 1d6 and wait {self.n}.", uuid.uuid4().hex)

    def play(self):
        self.act()
        async_to_sync(play_waiting)(self.room.pk)

    def play_through_an_edit(self):
        self.act()
        if claim := claim_turn(self.room.pk):
            pending = PendingTurn(claim.snapshot, claim.trace)
            drawing = async_to_sync(play_claim)(claim, pending)
            self.command(".var set tide {n}")
            commit_turn(claim, pending, drawing)

    def keepers_command(self):
        self.command(self.random.choice(KEEPERS_COMMANDS))

    def undo(self):
        self.api.post(f"{self.path}/undo/")

    def players_command(self):
        run_command(Member.of_seat(self._seat()), self.random.choice(PLAYERS_COMMANDS).format(n=self.n))

    def come_or_go(self):
        seat = self._seat()
        if socket := seat.connections.first():
            watching.leave(socket.pk, seat)
        else:
            watching.arrive(uuid.uuid4(), seat, None, wants_blocks=True)

    def invite_or_remove(self):
        if self.room.seats.count() > 2 and self.n % 2:
            self.api.delete(f"{self.path}/seats/{self._seat().number}/")
        else:
            self.api.post(f"{self.path}/seats/", {"name": f"P{self.n}", "role": "player" if self.n % 3 else "keeper"})

    def rest(self):
        bodies = {"facts/": {"text": f"F{self.n}"}, "link/": {}, "characters/": {"name": "Ines"}}
        route, body = self.random.choice(list(bodies.items()))
        self.api.post(f"{self.path}/{route}", body)

    def import_card(self):
        document = card(scripts=[f'on("reply_ready", () => incvar("bell", {self.n}))'], tree={"town": {"mood": self.n}})
        self.command(".import w.json world", file=upload("w.json", as_json(document)))

    def import_notes(self):
        self.command(".import n.md world", file=upload("n.md", NOTES.format(n=self.n).encode()))

    def edit_skill(self):
        assert self.api.post("/api/skills/", {"file": skill_zip(SCRIPT, body=f"Speak {self.n}.")}).status_code < 300

    def rename_skill(self):
        skill = Skill.objects.get(slug="lantern")
        skill.description = f"Lantern {self.n}"
        skill.save()

    def pick_profile(self):
        """No turn may be played until it is dropped, since its model does not exist."""
        profile = ModelProfile.objects.get()
        self.api.patch(f"{self.path}/", {"model_profile": profile.pk})

    def rename_profile(self):
        profile = ModelProfile.objects.get()
        assert self.api.patch(f"/api/models/{profile.pk}/", {"chat_model": f"m{self.n}"}).status_code == 200

    def drop_profile(self):
        assert self.api.patch(f"{self.path}/", {"model_profile": None}, format="json").status_code == 200

    def admin(self):
        browser = Client()
        browser.force_login(self.account)
        form = {"do": "invite", "name": f"A{self.n}", "role": "player", "last_seat": 10**6}
        assert browser.post(f"/admin/rooms/room/{self.room.pk}/change/", form).status_code in (200, 302)
        assert self.room.seats.filter(name=form["name"]).exists()

    def back_up(self):
        write_backup(settings.DATA_DIR / "backup.zip")

    def restore(self):
        with connection.constraint_checks_disabled(), connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                cursor.execute(f'DROP TABLE "{table}"' + (" CASCADE" if connection.vendor == "postgresql" else ""))
        restore_backup(settings.DATA_DIR / "backup.zip")

    def stop_outdating_for_skills(self):
        post_save.disconnect(kept.outdate_rooms_of, sender=Skill)

    def look(self):
        """Writes nothing."""


def set_up():
    call_command("migrate", verbosity=0)
    account = make_keeper()
    User.objects.update(is_superuser=True)
    ModelProfile.objects.create(name="Local", chat_model="small")
    table = Table("", None, account)
    for name in ("Ada", "Bo"):
        table.invite(name)
    table.define("tide")
    table.add_skill(SCRIPT)


def take_step(name, seed):
    """Gives the parts of the kept room that differ from a fresh load, and whether the room was found in memory."""
    if name == "set_up":
        set_up()
        name = "look"
    writer = Writer(seed)
    with suppress(Refusal):
        getattr(writer, name)()
    in_memory = kept.rooms.get(writer.room.pk)
    seen, was_kept = kept.read_room(writer.room.pk, lambda room: (describe(room), room is in_memory))
    fresh = describe(kept.KeptRoom(writer.room.pk))
    stale = {part: [repr(seen[part]), repr(fresh[part])] for part in fresh if seen[part] != fresh[part]}
    return {"stale": stale, "was_kept": was_kept, "turns": Turn.objects.filter(status="done").count()}


def main():
    settings.ALLOWED_HOSTS = ["*"]
    for line in sys.stdin:
        print(json.dumps(take_step(*json.loads(line))), flush=True)
