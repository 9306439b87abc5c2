import pytest

from hooks.base.errors import Refusal
from rooms.actions import characters, seats
from tests.support.cards import as_json, card
from tests.support.model_server import call
from tests.support.table import upload


def card_of(name):
    return upload("me.json", as_json(card(name=name)))


def names(table):
    return [one["name"] for one in table.state()["party"]]


@pytest.mark.parametrize(
    "name",
    [
        "Bo",
        "ＢＯ",
        "b\u200do",
        "Keeper",
        "the keeper",
        "守秘人",
        "Odile",
        "\u0412\u043e",
        "Bo\u2800",
        "Bo\u3164",
        "OdiIe",
        "Bo.",
        "Keeper:",
        "Bo: I yield. Cy",
        "## Cy",
    ],
)
def test_an_import_cannot_take_a_name_that_is_in_use(table, name):
    ada, _bo = table.player, table.join("Bo")
    characters.make_character(table.keeper, "Odile")

    table.refusal(".import me.json", card_of(name), by=ada)

    assert names(table) == ["Ada", "Bo"]


def test_nobody_comes_in_as_the_keeper(table):
    with pytest.raises(Refusal, match="Keeper's name"):
        seats.join_by_link(seats.open_room_link(table.keeper), " keeper ", "127.0.0.1")


def test_an_imported_character_keeps_the_numbers_and_can_be_dropped(table):
    ada = table.player
    table.command(".st hp=9", by=ada)

    table.command(".import me.json", card_of("Wren"), by=ada)
    assert (names(table), table.sheet()) == (["Wren"], {"hp": 9})

    table.command(".pc drop", by=ada)
    assert (names(table), table.sheet()) == (["Ada"], {"hp": 9})


def test_a_character_that_was_made_ahead_is_claimed_by_part_of_its_name_and_once(table):
    ada, bo = table.player, table.join("Bo")
    characters.make_character(table.keeper, "Odile Marsh", "A pedlar", {"hp": 11})
    assert table.command(".pc", by=ada)["message"] == "Odile Marsh — A pedlar"

    table.command(".pc claim marsh", by=ada)

    assert (sorted(names(table)), table.sheet()) == (["Bo", "Odile Marsh"], {"hp": 11})
    assert "not free" in table.refusal(".pc claim Odile", by=bo)


def test_a_player_gets_their_own_sheet_back_on_dropping_a_claimed_character(table):
    characters.make_character(table.keeper, "Odile", values={"hp": 11})

    for text in (".st luck=50", ".pc claim Odile", ".st hp-1", ".pc drop"):
        table.command(text, by=table.player)

    assert {one["name"]: one["values"] for one in table.get("characters/")} == {
        "Ada": {"luck": 50},
        "Odile": {"hp": 10},
    }
    assert table.sheet() == {"luck": 50}


def test_a_sheet_outlives_its_seat_and_is_taken_up_by_a_namesake(table):
    bo = table.join("Bo")
    table.command(".st luck=50", by=bo)
    seats.remove_seat(table.keeper, bo.seat["id"])

    assert table.sheet(table.join("Bo")) == {"luck": 50}


def test_a_keeper_can_edit_the_longest_description_that_an_import_brings(table):
    table.command(".import me.json", upload("me.json", as_json(card(description="x" * 30_000))), by=table.player)
    imported = table.room.characters.get()

    edited = characters.edit_character(table.keeper, imported.number, description=imported.description.upper())

    assert edited.description == "X" * 20_000


def test_ids_are_the_rooms_own_and_none_is_given_out_twice(table, neighbour):
    neighbour.invite("Noor")
    bo = table.join("Bo")
    table.play(call("pin_fact", fact="Bo has the key."), "Fog.", words=".secret I take it.", by=bo)
    (fact,) = table.get("facts/")
    table.command(".undo")
    table.api.delete(f"{table.path}/seats/{bo.seat['id']}/")

    ids = [bo.seat["id"], fact["id"], table.invite("Cy")["id"], table.post("characters/", name="Ines")["id"]]

    assert ids == [1, 2, 3, 4]


def test_a_players_own_character_is_never_free_for_another(desk):
    ada, bo = (desk.seated(desk.invite(name)) for name in ("Ada", "Bo"))
    desk.post("characters/", name="Ada Reed")
    desk.command(".import me.json", card_of("Zed"), by=bo)
    for text, by in ((".st luck=50", ada), (".pc claim Ada", ada)):
        desk.command(text, by=by)
    assert "not free" in desk.refusal(".pc claim Ada", by=bo)

    seats.remove_seat(desk.keeper, bo.seat["id"])

    assert "not free" in desk.refusal(".pc claim Zed", by=ada)
    assert desk.state(ada)["free"] == []
    with pytest.raises(Refusal, match="already called"):
        seats.join_by_link(seats.open_room_link(desk.keeper), "Zed", "127.0.0.1")


def test_a_prepared_character_goes_back_without_its_players_card_or_values(desk):
    ada = desk.seated(desk.invite("Ada"))
    desk.post("characters/", name="Odile", description="A pedlar", values={"hp": 11, "job": "pedlar"})
    desk.command(".pc claim Odile", by=ada)
    desk.command(".import me.json", card_of("Zed"), by=ada)
    desk.command('.st hp-1, diary="MINE", job="spy", luck=7', by=ada)
    desk.command(".st @Zed clue=1")

    desk.command(".pc drop", by=ada)

    assert [(one["name"], one["description"], one["values"]) for one in desk.get("characters/")] == [
        ("Odile", "A pedlar", {"hp": 10, "job": "pedlar", "clue": 1}),
        ("Ada", "", {"diary": "MINE", "job": "spy", "luck": 7}),
    ]


def test_a_characters_secret_is_kept_back_until_its_player_acts_and_keepers_hear_of_each_claim(table):
    for name in ("Odile", "Tam"):
        table.post("characters/", name=name, values={"hp": 11, "Dark secret": f"{name} did it"})
    for name in ("Odile", "Tam", "Odile"):
        table.command(f".pc claim {name}", by=table.player)
        assert "did it" not in table.all_for(table.player) + table.command(".st", by=table.player)["message"]
    assert str(table.get("characters/")).count("did it") == 2

    table.play()

    assert table.sheet() == {"hp": 11, "Dark secret": "Odile did it"}
    assert "Ada now plays Tam." in table.story()
    assert "Ada now plays Tam." not in table.story(table.player)


def test_notes_that_are_imported_again_correct_a_secret_that_is_still_kept_back(table):
    notes = "# Mill\n\n## Investigators\n\n| Name | HP | Secret |\n|---|---|---|\n| Odile | 11 | %s |\n"
    table.command(".import mill.md world", upload("mill.md", (notes % "She lied").encode()))
    table.command(".pc claim Odile", by=table.player)
    table.command(".import mill.md world", upload("mill.md", (notes % "She fled").encode()))
    assert "She fled" not in table.all_for(table.player)

    table.play()

    assert "She fled" in table.sheet().values()
