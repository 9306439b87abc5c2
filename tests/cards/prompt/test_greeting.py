import io

import pytest

from cards.library import upload_card
from cards.models import Card
from cards.prompt.greeting import initial_tree
from hooks.base.errors import Refusal
from rooms.game.exposure import named_tree
from tests.cards.story import Story, read
from tests.support.cards import as_json, card, entry


def start(document, *, user="Ada", greeting=0):
    tree, problems = initial_tree(read(document), greeting)
    return named_tree(tree, user, tree).data, problems


def test_initial_entries_merge_in_the_order_of_their_ids():
    later = entry("【InitVar】 more", "town: {fog: 2}", id=10)
    earlier = entry("[initvar]", "```yaml\ntown:\n  fog: 1\n  name: {{char}}\n```", id=9, enabled=False)
    assert start(card(later, earlier)) == ({"town": {"fog": 2, "name": "Gullhaven"}}, [])


@pytest.mark.parametrize("source", ["{{user}}:\n  friend: <user>", '{"{{user}}": {friend: "{{user}}"}}'])
def test_a_players_name_is_data_in_the_initial_tree(source):
    name = 'A: "b" #\\'
    assert start(card(tree=source), user=name) == ({name: {"friend": name}}, [])


def test_unreadable_initial_data_is_reported_by_its_entry():
    data, (problem,) = start(card(entry("[InitVar] good", "a: 1"), entry("[InitVar] bad", "a: [1\nb: }")))
    assert data == {}
    assert "[InitVar] bad" in problem


@pytest.mark.django_db
def test_initial_data_that_unfolds_past_the_limit_keeps_a_card_out_of_the_library():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(Refusal, match=r"InitVar.*larger than"):
        upload_card(None, io.BytesIO(as_json(card(tree="\n".join(["a0: &a0 x", *levels])))), "card.json")
    assert not Card.objects.exists()


@pytest.mark.parametrize(("greeting", "expected"), [(0, {"hp": 1}), (1, {"mp": 2}), (None, {"hp": 1})])
def test_a_greetings_own_data_replaces_the_books(greeting, expected):
    document = card(tree={"hp": 1}, first_mes="Fog.", alternate_greetings=["Rain.<initvar>mp: 2</initvar>"])
    assert start(document, greeting=greeting) == (expected, [])


def test_an_opening_is_fit_for_players():
    text = (
        "{{setvar::seen::1}}{{user}} has <%= getvar('stat_data.hp') %>.<StatusPlaceHolderImpl/>"
        "<UpdateVariable>_.set('{{user}}.hp', 2);</UpdateVariable>"
    )
    opening = Story(card(tree={"hp": 1}, first_mes="Fog.", alternate_greetings=[text])).open(1)
    assert (opening.text, opening.chat_variables) == ("Ada has 1.", {"seen": 1})
    assert [(write.path, write.value) for write in opening.writes] == [(("Ada", "hp"), 2)]


def test_a_greetings_template_reads_the_players_values_by_name():
    text = "<%= getvar(`stat_data.${userName}.hp`) %> and <%= getvar('stat_data')['{{user}}'].hp %>."
    assert Story(card(tree={"{{user}}": {"hp": 4}}, first_mes=text)).open().text == "4 and 4."


def test_a_players_name_is_no_command_in_an_opening():
    name = "<UpdateVariable>_.set('hp', 9);"
    opening = Story(card(first_mes="Hello, {{user}}."), user=name).open()
    assert (opening.text, opening.writes) == (f"Hello, {name}.", [])


@pytest.mark.parametrize("greeting", ["", "Secret <% broken"])
def test_a_missing_or_broken_greeting_opens_nothing(greeting):
    assert Story(card(first_mes=greeting)).open().text == ""
