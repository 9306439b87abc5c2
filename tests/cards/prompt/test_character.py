import pytest

from cards.prompt.character import character_of
from cards.reports import describe_inert
from hooks.base.errors import Refusal
from tests.cards.story import read
from tests.support.cards import card, entry


def test_a_plain_character_loses_nothing():
    character = character_of(read(card(name="Mira", description="{{char}} sails.", personality="Bold.")))
    assert character == ("Mira", "Mira sails.\n\nBold.", [])


def test_a_character_carries_nothing_that_runs():
    description = "Tall<% setvar('a', 1) %>{{setvar::b::2}}<UpdateVariable>_.set('c', 3);</UpdateVariable><{{noop}}% x"
    world = card(entry("Lore"), scripts=["log(1)"], description=description, system_prompt="Obey.")
    _name, kept, notes = character_of(read(world))
    assert (kept, len(notes)) == ("Tall", 4)


def test_a_lorebook_is_no_character():
    with pytest.raises(Refusal, match="lorebook"):
        character_of(read({"entries": []}))


@pytest.mark.parametrize(
    ("document", "note"),
    [
        (card(extensions={"world": "Atlas"}, character_book=None), "“Atlas”"),
        (card(entry("Bar", "@@render_after\n<div>")), "[RENDER]"),
        (card(entry("@INJECT pos=1")), "@INJECT"),
        (card(entry("[GENERATE:BEFORE]")), "while it is disabled"),
        (card(entry("[InitialVariables]", "[1]", enabled=False)), "cannot be read"),
        (card(entry("Huge", keys=["/(a{999}){999}/"])), "“Huge” is too large"),
    ],
)
def test_the_report_names_what_is_kept_and_not_run(document, note):
    assert note in " ".join(describe_inert(read(document)))


def test_an_ordinary_card_has_nothing_inert():
    assert describe_inert(read(card(entry("Lore"), tree={"hp": 1}))) == []
