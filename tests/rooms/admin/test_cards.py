"""Cards and notes, in the library and in a room."""

from cards.library import edit_notes, prepared_card, write_notes
from cards.models import Card
from rooms.actions.cards import import_world
from rooms.models import ModelProfile
from rooms.store.kept import read_world
from rooms.store.members import Member
from tests.support.cards import archive, as_json, card, entry
from tests.support.table import make_keeper, upload

NOTES = "# Lighthouse\n\n## Opening\n\nRain.\n\n## Truth\n\nThe cook did it.\n"
STATUS_PAGE = {
    "scriptName": "Status",
    "findRegex": "<StatusPlaceHolderImpl/>",
    "replaceString": "<script>draw(stat_data.hero)</script>",
    "placement": [2],
    "markdownOnly": True,
}
HIDER = {"scriptName": "Hide plans", "findRegex": "/<plan>.*</plan>/s", "replaceString": "", "placement": [2]}


def imported(admin, document):
    return admin.open().press("Upload and import", file=upload("a.json", as_json(document)))


def opening(desk):
    return [line["text"] for line in desk.get("transcript/")["results"]]


def test_a_card_is_imported_with_its_report(desk, admin):
    tab = imported(admin, card(scripts=["\n(]"], first_mes="Rain.", alternate_greetings=["Fog."]))
    assert "Gullhaven#1, line 2" in tab.follow("Import report").words("#report")
    tab = tab.press("Choose")
    assert opening(desk) == ["Fog."]

    assert "switched off" in tab.press("Switch off").told
    tab = tab.press("Remove", "#cards")
    assert desk.get("cards/") == []
    assert "holds no card" in tab.press("Upload and import", file=upload("a.png", b"GIF89a")).told


def test_a_stale_tab_does_not_remove_a_newer_version_of_a_card(desk, admin):
    stale = imported(admin, card(first_mes="Rain."))
    imported(admin, card(first_mes="Fog."))
    assert "have changed since" in stale.press("Remove", "#cards").told
    assert len(desk.get("cards/")) == 1


def test_a_card_of_the_same_name_says_what_it_replaced(desk, admin):
    desk.install("// one")
    admin.open().follow("Gullhaven#1").press("Save", source="// edited")
    told = imported(admin, card(scripts=["// two"])).told
    assert "replaces the room's earlier card" in told
    assert "stays as it was edited" in told


def test_a_stale_list_of_openings_does_not_pick_another_cards(desk, admin):
    stale = imported(admin, card(first_mes="Rain.", alternate_greetings=["Fog."]))
    desk.command(".card remove Gullhaven")
    desk.install(name="Other", first_mes="Sun.", alternate_greetings=["Snow."])
    assert stale.press("Choose").soup.select("#messages .error")
    assert opening(desk) == ["Sun."]


def test_removing_a_card_takes_its_opening_and_offers_the_other_cards(desk, admin):
    desk.install(first_mes="Rain.")
    desk.install(name="Other", first_mes="Sun.")
    tab = admin.open().press("Remove", "#cards")
    assert (opening(desk), "open the story" in tab.words("#cards")) == ([], True)
    assert "open the story" not in tab.press("Choose", "#openings[open]").words("#cards")
    assert opening(desk) == ["Sun."]


def test_one_step_shows_the_branches_that_a_status_page_names(desk, admin):
    tab = imported(admin, card(tree={"hero": {"hp": 9}, "plot": "x"}, extensions={"regex_scripts": [STATUS_PAGE]}))
    assert (tab.words(".offer label"), read_world(desk.room.pk).exposure) == ("hero plot", [])
    tab = tab.press("Show these to players")
    assert read_world(desk.room.pk).exposure == [[["hero"], True]]
    assert not tab.soup.select(".offer")


def test_a_regex_script_is_read_and_switched_off(desk, admin):
    tab = imported(admin, card(extensions={"regex_scripts": [HIDER]})).follow("Import report")
    assert "/<plan>.*</plan>/s" in tab.words("#regexes")
    tab = tab.press("Switch off")
    assert len(desk.room.imported_cards.get().regexes_off) == 1
    tab.press("Switch on")
    assert desk.room.imported_cards.get().regexes_off == []


def test_a_schema_behind_a_url_is_uploaded(desk, admin):
    script = {"type": "script", "name": "Schema", "enabled": True, "content": "import 'https://a.invalid/schema.js'"}
    tab = imported(admin, card(extensions={"tavern_helper": {"scripts": [script]}})).follow("Import report")
    assert "https://a.invalid/schema.js" in tab.words("#schemas")
    source = b"registerMvuSchema(z.object({hp: z.number().default(7)}))"
    tab.press("Upload the schema", file=upload("schema.js", source))
    assert desk.tree == {"hp": 7}


def test_a_card_shows_its_events_conditions_and_templates_and_searches_its_lore(desk, admin):
    bell = entry("Bell", "@@if getvar('fog')\nIt is 裂开的 <%= 1 %>.")
    desk.install(
        'on("turn_start", () => {}); defineCommand("pray", {help: "Pray."}, () => {})',
        entries=[bell, entry("Well", "It is deep.")],
    )
    words = admin.open(f"/admin/cards/card/{Card.objects.get().pk}/change/?q=裂开").words()
    assert "Listens to: turn_start Adds commands: .pray" in words
    assert "Bell constant condition template: runs JavaScript" in words
    assert ("getvar('fog')" in words, "Well" in words) == (True, False)


def test_a_card_in_use_cannot_be_deleted(desk, admin):
    desk.install()
    assert "Remove it from them first" in admin.submit(f"/admin/cards/card/{Card.objects.get().pk}/delete/", post="yes")


def test_notes_are_written_and_a_stale_editor_does_not_hide_a_newer_version(admin):
    stale = admin.open("/admin/cards/card/add/?write").press("Save", text=NOTES).follow("Edit the notes")
    admin.open(stale.path).press("Save", text=NOTES.replace("cook", "maid"))
    refused = stale.press("Save", text=NOTES.replace("cook", "priest"))
    assert "The maid did it." in refused.words("#stored")
    assert "The priest did it." in refused.press("Save").words("#lore")


def test_notes_are_applied_to_a_room_without_losing_progress(desk, admin):
    tab = admin.open().press("Upload and import", file=upload("notes.md", NOTES.encode()))
    desk.post("writes/", name="bell", value=1)
    stale = tab.follow("Edit the notes")
    edited = NOTES.replace("cook", "maid").replace("Lighthouse", "Beacon")
    assert "are saved" in tab.follow("Edit the notes").press("Save and apply", text=edited).told
    assert "The maid did it." in stale.press("Save and apply", text=NOTES + "More.").words("#stored")
    assert ("maid" in desk.room.imported_cards.get().card.content, desk.tree) == (True, {"bell": 1})


def test_editing_the_notes_keeps_a_script_that_was_edited_in_the_room(desk, admin):
    module = upload("notes.zip", archive({"notes.md": NOTES, "hooks.js": "// first"}))
    tab = admin.open().press("Upload and import", file=module)
    tab.follow("Lighthouse#1").press("Save", source="// edited")
    assert "are saved" in tab.follow("Edit the notes").press("Save and apply", text=NOTES + "More.").told
    assert desk.room.scripts.get().card_source == "// edited"


def test_a_room_offers_the_librarys_newer_version(desk, admin):
    admin.open().press("Upload and import", file=upload("notes.md", NOTES.encode()))
    tab = admin.open("/admin/cards/card/add/").press("Upload", file=upload("notes.md", f"{NOTES}More.".encode()))
    assert "newest version of Lighthouse" in tab.told
    assert "has a newer version" in admin.open().words("#cards")
    assert "has a newer version" not in tab.press("Apply this version").words("#cards")


def test_a_co_keeper_downloads_the_rooms_module_as_it_was_uploaded(desk, admin):
    tab = admin.open().press("Upload and import", file=upload("notes.md", NOTES.encode()))
    link = tab.follow("Import report").soup.find("a", string="Download")["href"]
    desk.room.keepers.add(noor := make_keeper("noor"))
    admin.force_login(noor)
    assert admin.get(link).getvalue() == NOTES.encode()


def test_a_newer_version_is_not_applied_over_a_co_keepers_edits(desk, admin):
    desk.command(".import notes.md world", upload("notes.md", b"# Orchard\nFirst."))
    own = Card.objects.get()
    edit_notes(own, "# Orchard\nMine.")
    stale = admin.open()
    desk.room.keepers.add(other := make_keeper("lee"))
    theirs = edit_notes(own, "# Orchard\nTheirs.", owner=other)
    import_world(Member(desk.room, other), theirs, own.pk)
    edit_notes(own, "# Orchard\nMine again.")

    assert "have changed" in stale.press("Apply it").told
    assert "Apply it" not in admin.open().words()
    assert desk.room.imported_cards.get().card == theirs


def test_a_cards_lore_entry_is_sealed_in_a_new_version(desk, admin):
    desk.install(entries=[entry("The bell is buried.")])
    first = Card.objects.get()

    page = admin.open(f"/admin/cards/card/{first.pk}/change/").press("Seal it")

    assert [prepared_card(card.digest).card.entries[0].sealed for card in first.versions] == [True, False]
    assert "sealed" not in page.press("Unseal it").words("#lore summary")


def test_a_room_is_not_started_with_another_keepers_card(desk, admin):
    theirs = write_notes(make_keeper("lee"), "# Orchard\nx")

    assert "not in your library" in admin.submit("/admin/rooms/room/with-card/", card=theirs.pk)
    assert desk.account.rooms.count() == 1


def test_a_new_room_gets_the_only_model_and_players_dice(desk, login):
    admin = login(desk, is_superuser=True)
    assert "First steps Add a model" in admin.open("/admin/").words()
    profile = ModelProfile.objects.create(name="Local", chat_model="small")
    assert "Add a model" not in admin.open("/admin/").words()

    admin.submit("/admin/rooms/room/with-card/", card=write_notes(desk.account, "# Orchard\nx").pk)
    admin.open("/admin/rooms/room/add/").press("Create the room", name="Cove")

    made = desk.account.rooms.exclude(pk=desk.room.pk)
    assert list(made.values_list("model_profile", "dice")) == [(profile.pk, "players")] * 2


def test_a_refused_download_is_explained_on_the_cards_page(desk, admin):
    notes = write_notes(desk.account, "# Orchard\nx")
    notes.original.storage.delete(notes.original.name)
    response = admin.get(f"/admin/cards/card/{notes.pk}/download/", follow=True)
    assert (response.context["card"], 'class="error">' in response.text) == (notes, True)
