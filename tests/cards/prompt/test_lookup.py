import asyncio

import pytest

from cards.prompt.lookup import MAX_RESULTS, read_lore
from cards.values.tree import read_initial
from hooks.api.events import ReplyReady
from hooks.api.host import Variables
from hooks.api.scripts import Script
from hooks.api.trace import Trace
from hooks.session.hook_session import HookSession
from tests.cards.story import Story
from tests.hooks.turns import narrated
from tests.support.cards import card, entry

BOOK = card(
    entry("Night clerk", "Oda keeps the ledgers of the hotel.", ["Pruitt"]),
    entry("Hotel", "The night clerk works here. It survived the rebellion.", ["inn"]),
    entry("灯塔看守人", "老周每晚点灯，藏着沉船的名单。", ["老周"]),
    entry("{{user}}'s past", "{{user}} left {{char}}.", ["childhood"]),
    entry("Cellar", "MARKER", ["cellar"], enabled=False),
    entry("Attic", "@@if hp > 5\nMARKER", ["attic"]),
    entry("Roof", "@@if getvar('stat_data.hp') > 5\nMARKER", ["roof"]),
    entry("Finale", "MARKER", ["finale"], x={"delay": 50}),
    entry("[mvu_update] Rules", "MARKER"),
    entry("[GENERATE:AFTER]", "MARKER", enabled=False),
    tree={"hp": 3, "note": "MARKER"},
)


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        (" NIGHT  clerk", ["Night clerk"]),
        ("pruitt", ["Night clerk"]),
        ("Who has the ledger?", ["Night clerk"]),
        ("clerks", ["Night clerk", "Hotel"]),
        ("看守人", ["灯塔看守人"]),
        ("沉船名单在哪里", ["灯塔看守人"]),
        ("Ada's past", ["Ada's past"]),
        ("bell", []),
        ("", []),
        (".* (", []),
    ],
)
def test_entries_are_found_by_title_key_or_words(query, titles):
    assert [section.title for section in Story(BOOK).read_lore(query)] == [f"Lore: {title}" for title in titles]


@pytest.mark.parametrize("query", ["marker", "Cellar", "Attic", "Roof", "Finale", "[InitVar]", "rules", "generate"])
def test_what_is_off_unmet_or_no_lore_is_never_found(query):
    assert Story(BOOK).read_lore(query) == []


def test_an_entry_is_found_once_its_condition_holds():
    assert len(Story(BOOK, tree=read_initial("hp: 9")).read_lore("marker")) == 2


def test_a_secret_entry_stays_marked():
    native = {
        "format": "loreweaver.card",
        "name": "A",
        "worldbook": [{"title": "Plot", "content": "X", "secret": True}],
    }
    assert [(section.text, section.secret) for section in Story(native).read_lore("Plot (secret)")] == [("X", True)]


def test_only_the_best_matches_are_given():
    entries = [entry(f"Room {number}", "A door.", ["x"]) for number in range(20)]
    sections = Story(card(*entries, entry("Last", "Oak.", ["door"]))).read_lore("door")
    assert (len(sections), sections[0].text) == (MAX_RESULTS, "Oak.")


def test_a_template_reads_the_scene_as_it_stands_and_hooks_never_see_its_writes():
    story = Story(card(entry("Wound", "{{user}}: <%= incvar('stat_data.hp') %>", ["x"]), tree={"hp": 3}))
    script = Script("watcher", 'on("reply_ready", () => narrate(getvar("hp")))')

    async def turn():
        trace = Trace()
        async with HookSession([script], Variables({}, {"hp": 10}), trace, seed=1, now_ms=0) as session:
            texts = [(await read_lore("wound", story.cards, story.scene, session, trace))[0].text for _ in range(2)]
            return texts, narrated(await session.fire(ReplyReady(reply=""))), session.writes

    assert asyncio.run(turn()) == (["Ada: 4", "Ada: 4"], ["10"], [])
