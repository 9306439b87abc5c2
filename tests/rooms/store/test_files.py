"""A portrait or a picture is kept for as long as something shows it."""

import pytest

from rooms.actions import seats
from rooms.store.members import Member
from tests.cards.formats.notes.samples import NOTES, png
from tests.support.cards import archive, as_json, as_png, card
from tests.support.table import upload


@pytest.fixture
def stored(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda: sorted(path.parent.name for path in tmp_path.glob("*/*"))


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def remove_seat_and_character(desk, ada):
    """A removed player's own character stays for the keepers, until one of them deletes it."""
    seats.remove_seat(Member(desk.room, desk.account), ada.seat["id"])
    assert desk.api.delete(f"{desk.path}/characters/{desk.room.characters.get().number}/").status_code == 204


ENDINGS = {
    "another card": lambda desk, ada: desk.command(".import b.json", upload("b.json", as_json(card())), by=ada),
    "dropping it": lambda desk, ada: desk.command(".pc drop", by=ada),
    "a removed seat's character": remove_seat_and_character,
    "its room": lambda desk, ada: desk.api.delete(f"{desk.path}/"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_characters_portrait_goes_with(desk, stored, committing, ending):
    ada = desk.seated(desk.invite("Ada"))
    desk.command(".import a.png", upload("a.png", as_png(card(name="Wren"))), by=ada)
    assert stored() == ["portraits"]

    with committing():
        ENDINGS[ending](desk, ada)

    assert stored() == []


def test_a_picture_that_was_shown_outlives_its_module_and_goes_with_the_room(desk, stored, committing):
    desk.command(".import a.zip world", upload("a.zip", archive({"notes.md": NOTES, "tree.png": png()})))
    desk.command(".show receipt")
    card_id = desk.room.imported_cards.get().card_id

    with committing():
        desk.command(".card remove The Tin Orchard")
        desk.api.delete(f"/api/cards/{card_id}/")
    assert stored() == ["pictures"]

    with committing():
        desk.api.delete(f"{desk.path}/")
    assert stored() == []


def test_a_room_whose_files_are_lost_says_so_or_goes_on_without_them(table, stored, tmp_path):
    ada = table.seated(table.invite("Ada"))
    table.command(".import a.png", upload("a.png", as_png(card(name="Wren"))), by=ada)
    table.command(".import a.zip world", upload("a.zip", archive({"notes.md": NOTES, "tree.png": png()})))
    table.command(".show receipt")
    for path in tmp_path.glob("p*/*"):
        path.unlink()

    picture = ada.api.get(table.state(ada)["handouts"][0]["pictures"][0]["url"])
    assert (picture.status_code, "lost that picture" in picture.text) == (404, True)
    assert "data:image" not in str(table.command(".pc export", by=ada))
    export = table.api.get(f"{table.path}/export/").content
    assert table.api.post("/api/rooms/import/", {"file": upload("room.zip", export)}).status_code == 201

    for path in tmp_path.glob("cards/*"):
        path.unlink()
    assert "The Tin Orchard is missing" in table.api.get(f"{table.path}/export/").json()["detail"]
