import pytest

from hooks.base import limits
from tests.cards.scripts.cards import rule
from tests.support.model_server import Reply, call
from tests.support.table import update


def test_a_reply_that_a_display_rule_cannot_finish_goes_to_keepers_and_the_model_only(table, monkeypatch):
    table.install(extensions={"regex_scripts": [rule("/(a|aa)+$|SECRET/", scriptName="Hide")]})
    monkeypatch.setattr(limits, "DISPATCH_SECONDS", 0.2)

    turn = table.play(f"Fog. {'a' * 80}! SECRET")

    assert "held back" in turn.reply
    assert "SECRET" not in str(turn) + table.all_for(table.player)
    assert all(words in table.story()[-1] for words in ("Gullhaven: Hide", "switch the script off", "SECRET"))
    table.play("Rain.")
    assert "SECRET" in table.prompt


@pytest.mark.parametrize("has_javascript", [True, False])
def test_no_draft_shows_what_a_display_rule_hides(table, settings, has_javascript):
    settings.ENABLE_JAVASCRIPT = has_javascript
    table.install(extensions={"regex_scripts": [rule("/【.*】/s")]})

    turn = table.play(Reply("Fog. 【SECRET", [call("roll_dice", expression="1d6")]), "SECRET】 Rain.")

    assert (turn.reply, "SECRET" in str(turn)) == ("Fog.  Rain.", False)


def test_a_skipped_write_is_told_in_the_rooms_language_and_to_the_model_in_english(table):
    table.install(tree={"hp": 1})
    table.api.patch(f"{table.path}/", {"locale": "zh"}, format="json")

    table.play(update("_.add('mp', 1);"))
    assert not any(word in table.warnings for word in ("skipped", "nothing"))
    table.play("Fog.")
    assert "was skipped. There is nothing at mp." in table.prompt
