import copy
import hashlib
import io
import json
import re
import sys
import zipfile
from datetime import timedelta

import pytest
from django.apps import apps

from hooks.models import Skill
from rooms.actions import copies
from rooms.actions.seats import own_seat_key
from rooms.models import ModelProfile, Room
from rooms.store import exports
from rooms.store.members import Member
from tests.rooms.actions.random_play import RandomGame
from tests.rooms.admin.conftest import Admin
from tests.support.cards import archive, picture
from tests.support.model_server import Hold, call
from tests.support.table import skill_zip, upload

COUNT_TURNS = 'on("reply_ready", () => incvar("turns"))'
NOTES = "# Mill\n\n## Opening\n\nRain.\n\n## Handout: Map\n\n![The mill](map.png)\n"


def export_of(table):
    response = table.api.get(f"{table.path}/export/")
    assert response.status_code == 200, response.content
    return response.content


def send(table, content):
    return table.api.post("/api/rooms/import/", {"file": upload("room.zip", content)})


def opened(owner, room_id):
    """The new room as its keeper has it, with a new link for each seat."""
    table = copy.copy(owner)
    table.room, table.path, table._player = Room.objects.get(pk=room_id), f"/api/rooms/{room_id}", None
    table.seats = {seat["name"]: table.post(f"seats/{seat['id']}/link/") for seat in table.get("seats/")}
    return table


def moved(table, to):
    response = send(to, export_of(table))
    assert response.status_code == 201, response.content
    return opened(to, response.json()["id"])


def sights(table, seats):
    """All that each seat is shown, but for the room's name, its tokens and the addresses that hold its id."""
    seen = {}
    for name, seat in seats.items():
        reader = table.seated(seat)
        state = {field: value for field, value in table.state(reader).items() if field not in ("room", "budget")}
        seen[name] = re.sub(r'"url": "[^"]*"', "", json.dumps([state, table.frames(reader)]))
    return seen


def random_game(table, seed):
    game = RandomGame(table, seed)
    game.seat_player()
    for _ in range(14):
        game.random.choice([game.turn, game.turn, game.turn, game.edit, game.seat_player, game.undo])()
        if game.random.random() < 0.3:
            game.play(call("roll_dice", expression="1d6"), "Hush.", by=game.players[-1], words=".secret I pry.")
    game.close()
    game.seats = {player.seat["name"]: player.seat for player in (game.actor, *game.players)}
    return game


def standing_turns(table):
    return list(table.room.turns.filter(status="done").order_by("number").values_list("number", flat=True))


@pytest.mark.parametrize("seed", range(3))
def test_each_seat_sees_the_same_in_an_imported_room_also_after_undoing_both(table, neighbour, seed):
    game = random_game(table, seed)

    other = moved(game, neighbour)

    assert sights(other, other.seats) == sights(game, game.seats)
    for room in (game, other):
        room.command(f".undo {len(standing_turns(room))}")
    assert sights(other, other.seats) == sights(game, game.seats)


@pytest.mark.parametrize("seed", range(3, 6))
def test_a_branch_equals_the_original_undone_to_that_turn(table, seed):
    game = random_game(table, seed)
    before, turns = sights(game, game.seats), standing_turns(game)

    branch = opened(game, game.post("branch/", turn=turns[1])["id"])

    assert sights(game, game.seats) == before
    game.command(f".undo {len(turns) - 2}")
    assert sights(branch, branch.seats) == sights(game, game.seats)


def test_a_moved_room_plays_on_with_its_skills_scripts_and_pictures(table, neighbour):
    table.install(COUNT_TURNS, tree={"turns": 0})
    table.add_skill('on("turn_start", () => inject("LANTERN"))')
    table.commands(".skill enable initiative")
    table.command(".import mill.zip world", upload("mill.zip", archive({"mill.md": NOTES, "map.png": picture()})))
    table.play("The gate opens.")
    table.command(".show Map")

    other = moved(table, neighbour)
    ada = other.rejoin(other.seats["Ada"])
    other.play("On.", by=ada)

    assert ("LANTERN" in other.prompt, "The gate opens." in other.prompt, other.tree) == (True, True, {"turns": 2})
    assert ada.api.get(other.state(ada)["handouts"][0]["pictures"][0]["url"]).status_code == 200
    assert list(Skill.objects.filter(owner=neighbour.account).values_list("slug", flat=True)) == ["lantern"]


def test_an_export_holds_no_key_account_or_model(table):
    profile = ModelProfile.objects.create(name="PROFILE", chat_model="small", api_key="API-KEY")
    table.play()
    table.post("link/")
    table.api.patch(f"{table.path}/", {"model_profile": profile.pk})
    table.room.refresh_from_db()

    rows = zipfile.ZipFile(io.BytesIO(export_of(table))).read("room.json").decode()

    secrets = ["PROFILE", "API-KEY", '"kim"', table.room.link_hash, table.room.seats.get().key_hash]
    assert [secret for secret in secrets if secret in rows] == []


def test_an_import_never_replaces_a_skill_in_the_library(table, neighbour):
    table.add_skill("// theirs")
    neighbour.api.post("/api/skills/", {"file": skill_zip("// mine")})

    answer = send(neighbour, export_of(table)).json()

    assert Skill.objects.get(owner=neighbour.account).source == "// mine"
    assert "another skill “lantern”" in answer["warnings"][0]


def test_a_turn_that_was_running_can_be_played_again_in_the_copy(table):
    table.model.replies(hold := Hold())
    table.player.send(type="input", text="I knock.")
    hold.wait()

    other = moved(table, table)
    hold.release()

    assert other.last_turn["status"] == "cancelled"
    other.command(".retry")


def repacked(content, change=lambda rows: None, *, resign=True, **manifest):
    zipped = zipfile.ZipFile(io.BytesIO(content))
    files = {name: zipped.read(name) for name in zipped.namelist()}
    change(rows := json.loads(files["room.json"]))
    files["room.json"] = json.dumps(rows).encode()
    signed = {"sha256": hashlib.sha256(files["room.json"]).hexdigest()} if resign else {}
    files["loreweaver-room.json"] = json.dumps(json.loads(files["loreweaver-room.json"]) | signed | manifest)
    return archive(files)


def setting(*path):
    *parents, key, value = path

    def change(rows):
        for step in parents:
            rows = rows[step]
        rows[key] = value

    return change


FORGED = {
    "a kind that does not exist": setting("messages", 0, "kind", "spell"),
    "a turn that does not exist": setting("messages", 0, "link", 99),
    "a line that cannot be shown": setting("messages", 0, "details", {"seat": "x"}),
    "a sheet of the wrong shape": setting("state", "sheets", [1]),
    "a portrait outside storage": setting("characters", 0, "portrait", "../secret_key"),
    "a portrait that is no text": setting("state", "portrait", []),
    "a file of someone else's": setting("cards", 0, "original", "cards/" + "0" * 64),
    "a card that is none": setting("cards", 0, "content", "[]"),
    "a seat with no character": setting("characters", []),
    "a patch that is none": setting("turns", 0, "undo_patch", {"a": 1}),
    "a step with no path": setting("turns", 0, "undo_patch", [["set", []]]),
    "a step that lacks its values": setting("turns", 0, "undo_patch", [["set", ["clock"]]]),
    "a step that would spoil a sheet": setting("turns", 0, "undo_patch", [["set", ["sheets", "1", "values"], 5, {}]]),
    "a block that is none": setting("messages", 0, "details", {"blocks": [{"kind": "choices"}]}),
    "a picture from elsewhere": setting("messages", 0, "details", {"pictures": [{"url": "/x", "caption": ""}]}),
    "a change that cannot be taken back": setting("messages", 0, "details", {"take_back": True, "changes": [1]}),
    "a panel that is none": setting("state", "sidebar", {"1": [{"blocks": []}]}),
    "a handout without a title": setting("messages", 1, "kind", "handout"),
    "a turn without an input": setting("messages", []),
    "a count that is text": setting("state", "parts", "inventory", {"1": {"rope": "2"}}),
    "no pace": setting("room", "pace", ""),
    "a claim of the wrong shape": setting("characters", 0, "claim", []),
    "an audience that is none": setting("turns", 0, "audience", [[1]]),
    "a turn number that would come again": setting("state", "last_turn", 0),
    "a seat's id that would come again": setting("state", "parts", "last_number", 0),
}
BAD = {name: (lambda content, change=change: repacked(content, change), "damaged") for name, change in FORGED.items()}
BAD |= {
    "cut short": (lambda content: content[:-200], "zip"),
    "altered": (lambda content: repacked(content, setting("room", "name", "X"), resign=False), "altered"),
    "later": (lambda content: repacked(content, format=exports.FORMAT + 1), "newer release"),
    "another zip": (lambda content: archive({"a.md": "A"}), "not a room's export"),
    "unpacks too far": (lambda content: repacked(content, setting("pad", " " * 2**21)), "larger than"),
    "too many seats": (
        lambda content: repacked(content, lambda rows: rows["seats"].extend(rows["seats"] * 200)),
        "200",
    ),
}


def test_a_bad_export_is_refused_with_its_cause_and_leaves_nothing(table, neighbour, monkeypatch):
    monkeypatch.setattr(exports, "MAX_ROWS_BYTES", 2**20)
    table.install(COUNT_TURNS, tree={"turns": 0})
    table.add_skill("// lit")
    table.play()
    content, models = (
        export_of(table),
        [m for app in ("rooms", "cards", "hooks") for m in apps.all_models[app].values()],
    )
    counts = [model.objects.count() for model in models]

    for name, (spoil, cause) in BAD.items():
        response = send(neighbour, spoil(content))
        assert (response.status_code, cause in response.text) == (400, True), (name, response.text)

    assert [model.objects.count() for model in models] == counts
    assert send(neighbour, repacked(content)).status_code == 201


def test_a_line_of_an_imported_room_serves_no_file_but_a_picture(table, neighbour):
    table.install(COUNT_TURNS)
    table.command(".show", upload("map.png", picture()))
    card = table.room.imported_cards.get().card.original.name
    content = repacked(export_of(table), setting("messages", -1, "details", "pictures", 0, "picture", card))

    room = opened(neighbour, send(neighbour, content).json()["id"])

    assert room.api.get(room.frames()[-1]["pictures"][0]["url"]).status_code == 403


def test_a_branch_holds_nothing_that_was_said_or_shown_after_the_next_turn_began(table):
    table.command(".import m.md world", upload("m.md", b"# Mill\n\n## Handout: Letter\nLATER\n"))
    table.play("One.")
    table.command(".ooc Between.")
    table.play("LATER")
    table.commands(".show Letter", ".r 1d6 LATER", ".ooc LATER")
    table.play("LATER")
    table.commands(".note LATER", ".pace post")
    table.invite("Bo")
    table.player.types("LATER")

    branch = opened(table, table.post("branch/", turn=1)["id"])

    assert (branch.story(), branch.get("round/")["declared"]) == (["I wait.", "One.", "Between."], [])


def test_a_branch_seals_again_what_a_keeper_revealed_later(table):
    table.command(".import m.md world", upload("m.md", b"# Mill\n\nRain.\n\n## The truth\nThe miller did it.\n"))
    table.play()
    table.command(".reveal The truth")
    table.play()

    branch = opened(table, table.post("branch/", turn=1)["id"])

    assert branch.command(".reveal")["message"] == "The truth"


def test_only_an_account_that_keeps_the_room_may_copy_it(table, neighbour):
    callers = [table.player.api, table.join("Kit", "keeper").api, neighbour.api]

    assert [api.get(f"{table.path}/export/").status_code for api in callers] == [403, 403, 404]
    assert [api.post(f"{table.path}/branch/", {"turn": 0}).status_code for api in callers] == [403, 403, 404]
    assert table.api.post(f"{table.path}/branch/", {"turn": 7}).status_code == 400


def test_the_admin_branches_exports_and_imports(table):
    table.play("The gate opens.")
    admin = Admin(table)

    branch = admin.open().press("Make a branch")
    export = admin.get(admin.open().soup.select_one("a[href$='export/']")["href"]).content
    imported = admin.open("/admin/rooms/room/add/").follow("Import a room")
    imported = imported.press("Create the room", file=upload("room.zip", export))

    assert ("Harbour (from turn 1)" in branch.words(), "The gate opens." in imported.words()) == (True, True)
    assert Room.objects.count() == 3


def test_a_copy_that_a_killed_server_left_is_out_of_reach_and_is_swept(table, monkeypatch):
    table.play()
    monkeypatch.setattr(copies, "update_rules", lambda room_id: sys.exit())

    with pytest.raises(SystemExit):
        copies.branch_room(table.keeper, 1)

    assert (Room.objects.count(), len(table.api.get("/api/rooms/").json())) == (2, 1)
    monkeypatch.setattr(copies, "GRACE", timedelta())
    copies.discard_unfinished_copies()
    assert list(Room.objects.all()) == [table.room]


def test_a_keeper_sits_down_in_their_own_seat_of_the_copy(table):
    own_seat_key(table.keeper)
    branch = copies.branch_room(table.keeper, 0).room

    own_seat_key(Member(branch, table.account))

    assert branch.seats.count() == 1
