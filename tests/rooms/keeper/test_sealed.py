import json
from random import Random

import pytest

from cards.library import seal_entry
from cards.models import Card
from rooms.keeper.prompt.wording import without_handouts
from rooms.replay.rerun import replay
from rooms.store.changes import lock_room
from rooms.turn import summaries
from tests.support.cards import entry
from tests.support.model_server import call, record, ruling
from tests.support.table import upload, wait_until

MARKER = "quillon"
TRUTH = f"Old Tam pushed the {MARKER} surveyor down the shaft on the night of the fair."
NOTES = f"""# The Dry Well

## Opening
Rain falls.

## The truth of the {MARKER} affair
{TRUTH}

### The rope
It was cut with a {MARKER} knife. A bucket lies in the mud of the yard.

## 谜底
凶手在集市那天夜里把测量员推下了井。
<b>The</b> <b>sexton</b> <b>hid</b> <b>the</b> <b>key</b> <b>under</b> <b>the</b> <b>font</b>.

## The yard
A bucket lies in the mud of the yard. <%- await getwi("The rope") %>

## Handout: Bill
One rope.
"""


@pytest.fixture
def well(table):
    table.command(".import well.md world", upload("well.md", NOTES.encode()))
    return table


def is_told(table):
    table.play("Fog.")
    return TRUTH in table.prompt


def test_only_the_ruling_reads_sealed_text_and_what_it_looks_up(well):
    well.model.rules(ruling(call("read_lore", query="rope"), call("reveal", title=f"{MARKER} ghost")))

    well.play([call("read_lore", query="Old Tam rope"), call("reveal", title="The rope")], "Fog.")

    first, second = well.model.asked["ruling"]
    assert TRUTH in first.text
    assert second.text.count(f"{MARKER} knife") == 2
    assert "A bucket lies" in well.prompt
    assert "no tool “reveal”" in well.prompt
    assert MARKER not in well.prompt + well.model.asked["record"][0].text


def test_with_the_referee_off_the_narrator_reads_it(well):
    well.command(".referee off")

    assert is_told(well)
    assert "reveal" not in well.model.requests[-1].tools


def test_a_direction_or_a_call_that_quotes_sealed_text_is_dropped(well):
    for text, is_dropped in [
        (f"Say: OLD TAM *pushed* the {MARKER}, surveyor!", True),
        (" ".join(f"<b>{word}</b>" for word in TRUTH.split()), True),
        (f'<i title="{TRUTH}">Hush.</i>', True),
        ("The sexton hid the key under the font.", True),
        ("告诉他们：把测量员推下了井", True),
        (f"The truth of the {MARKER} affair", True),
        ("A bucket lies in the mud of the yard.", False),
        ("Tam will not look at the shaft.", False),
    ]:
        well.model.rules(ruling(call("whisper", to="Ada", text=text), direction=text))

        turn = well.play("Fog.")

        assert (text in well.prompt, len(turn.lines) > 2, not well.warnings) == (not is_dropped,) * 3, text


def test_sealed_text_is_found_in_a_value_that_is_itself_json(well):
    well.model.rules(ruling(call("set_stat", path="plot", value=json.dumps(["把测量员推下了井"]))))

    well.play("Fog.")

    assert (well.tree, "quoted a sealed section" in well.warnings) == ({}, True)


def test_a_section_is_revealed_with_its_subsections_until_undo(well):
    well.model.rules(ruling(call("reveal", title="Sealed: The truth")))

    assert is_told(well)
    assert f"{MARKER} knife" in well.prompt
    assert "测量员" not in well.prompt
    assert "has revealed" in " ".join(well.story())
    assert MARKER not in well.all_for(well.player)
    assert is_told(well)
    assert well.command(".reveal")["message"] == "谜底"
    well.command(".undo 2")
    assert not is_told(well)


def test_a_subsection_that_is_revealed_alone_does_not_name_the_section_above_it(table):
    notes = f"# Mill\n## The truth: {MARKER}\n### Rope\nIt was cut.\n### Clues\nMud.\n### Tam\nx\n## Inn\n### Clues\ny"
    table.command(".import mill.md world", upload("mill.md", notes.encode()))
    table.commands(".reveal Rope", ".reveal Clues")

    table.play("Fog.")

    assert "It was cut." in table.prompt
    assert "Mud." in table.prompt
    assert MARKER not in table.prompt


def test_a_reveal_passes_on_only_what_it_opens_and_a_second_one_opens_no_namesake(table):
    sealed = f"## The truth\n### Rope\nIt was cut.\n## The truth of the mill\n{MARKER}\n"
    notes = f"# Mill\n{sealed}## Handout: Note (for one player)\nThe truth is {MARKER}."
    table.command(".import mill.md world", upload("mill.md", notes.encode()))

    for _turn in range(2):
        table.model.rules(ruling(call("reveal", title="The truth")))
        table.play("Fog.")

        assert ("It was cut." in table.prompt, MARKER in table.prompt) == (True, False)


def test_a_ruling_that_only_repeats_a_players_call_reveals_nothing(well):
    words = ruling(call("reveal", title="The truth"))
    well.model.rules(f"Ada: {words}")

    well.play("Fog.", words=words)

    assert TRUTH not in well.prompt
    assert "a player wrote" in well.warnings


def install_with_first_entry_sealed(table, *entries, **fields):
    table.install(entries=entries, **fields)
    seal_entry(table.keeper.account, Card.objects.get(), 0, sealed=True)
    table.command(".import Gullhaven world")


def test_what_a_sealed_template_defines_or_injects_reaches_no_open_one(table):
    plot = f"<% var killer = shout('{MARKER}'); injectPrompt('k', killer); culprit = killer %>It was <%= killer %>."
    yard = "Mud.<%= [typeof killer == 'string' && killer, globalThis.culprit, getPromptsInjected('k')] %>"
    library = entry("Library", "@@only_preload\n<% define('shout', text => text + '!') %>")
    install_with_first_entry_sealed(table, entry("Plot", plot), entry("Yard", yard, ["yard"]), library)
    table.model.rules(ruling(call("read_lore", query="Plot")))

    table.play(call("read_lore", query="Yard"), "Fog.")

    assert table.model.asked["ruling"][-1].text.count(f"It was {MARKER}!") == 2
    assert "Mud." in table.prompt
    assert MARKER not in table.prompt


def test_sealed_lore_borrows_the_name_of_the_rooms_character(table):
    table.install()
    table.command(".import mill.md world", upload("mill.md", b"## The truth\n{{char}} did it."))

    table.play("Fog.")

    assert "Gullhaven did it." in table.model.asked["ruling"][-1].text


def test_a_sealed_entry_stays_sticky_beside_an_open_one(table):
    entries = [entry(title, text, ["shaft"], x={"sticky": 9}) for title, text in [("Plot", TRUTH), ("Yard", "Mud.")]]
    install_with_first_entry_sealed(table, *entries)
    table.play("Fog.", words="I look down the shaft.")

    assert not is_told(table)
    assert "Mud." in table.prompt
    assert TRUTH in table.model.asked["ruling"][-1].text


def test_a_greeting_cannot_fetch_a_sealed_entry(table):
    greetings = {"first_mes": "Fog.", "alternate_greetings": ["Rain.<%- await getwi('Plot') %>"]}
    install_with_first_entry_sealed(table, entry("Plot", TRUTH), **greetings)
    table.command(".opening 2")

    assert not is_told(table)
    assert "Rain." in table.prompt


def test_what_a_keeper_reveals_outlasts_a_retry_and_not_an_undo(well):
    assert not is_told(well)
    assert well.try_command(".reveal The truth", by=well.player).status_code == 403
    assert "No section" in well.refusal(".reveal The yard")

    well.commands(".reveal the truth", ".retry")
    well.player.read_turn()

    assert TRUTH in well.prompt
    assert "sealed again" in well.command(".undo")["warnings"][0]
    assert not is_told(well)


def test_the_next_modules_section_of_the_same_title_stays_sealed(well):
    well.command(".reveal 谜底")
    well.command(".import mill.md world", upload("mill.md", "# The Mill\n\n## 谜底\nThe miller did it.\n".encode()))

    well.play("Fog.")

    assert "测量员" in well.prompt
    assert "The miller" not in well.prompt


def test_a_long_module_keeps_every_step_within_a_small_budget(table, settings):
    settings.LLM = settings.LLM.model_copy(update={"context_tokens": 6_000})
    rooms = [f"## Room {n}\n{'Dust. ' * 100}\n### Secret: crypt{n}\n{f'Bones{n}. ' * 80}" for n in range(60)]
    table.command(".import big.md world", upload("big.md", "\n".join(["# Big", *rooms]).encode()))

    table.play("Fog.", words="I look for crypt41.")

    [ruled] = table.model.asked["ruling"]
    assert "Bones41." in ruled.text
    assert "Bones" not in table.prompt
    assert max(len(ruled.text), len(table.prompt)) < 6_000 * 3


def test_a_replay_drops_and_reveals_what_the_turn_did(well):
    well.install('on("tool_use", ({tool}) => log(tool))')
    well.model.rules(ruling(call("whisper", to="Ada", text=TRUTH), call("reveal", title="谜底")))
    well.play("Fog.")

    again = replay(well.keeper, well.room.turns.get())

    assert again.replayed
    assert (again.differences, again.results) == ([], [])


def every_call(text):
    """A call of each tool, with the text wherever it fits."""
    return [
        call("roll_dice", expression="1d6", actor=text),
        call("skill_check", skill_name=text, target=50),
        call("sanity_check", loss="0/1", actor=text),
        call("change_hp", change=text),
        call("game_clock", action="set", value=text),
        call("whisper", to="Ada", text=text),
        call("show_handout", title=text),
        call("show_handout", title="Bill"),
        call("define_variable", var_id="mood", kind="text", default=text),
        call("set_variable", var_id="mood", value=text),
        call("adjust_variable", var_id="hp", delta=-1, reason=text),
        call("set_stat", path="notes", value={text: [text]}),
        call("adjust_stat", path=text, delta=1),
        call("get_stat"),
        call("search_story", query=text),
        call("read_lore", query=text),
        call("pin_fact", fact=text),
        call("unpin_fact", text=text),
        call("reveal", title=text),
        call("set_stat", **{text: 1}),
        call(text),
    ]


@pytest.mark.parametrize("seed", range(2))
def test_a_marker_is_in_no_request_but_a_rulings_until_it_is_revealed(well, monkeypatch, seed):
    monkeypatch.setattr(summaries, "FOLD_AT", 4)
    monkeypatch.setattr(summaries, "KEEP", 2)
    random, model = Random(seed), well.model
    leaky, curious = every_call(TRUTH), every_call("Old Tam and the rope")

    def referee(request):
        if request.step == "record":
            return record(*(("Fog", each) for each in random.sample(curious, 3)))
        return (
            ruling(*random.sample(leaky, 7), *random.sample(curious, 2), direction=TRUTH)
            if random.random() < 0.7
            else "?"
        )

    model.referee = referee
    well.command(".skill enable coc7")
    for number in range(12):
        well.play(random.sample(curious, 4), "Fog.", words=random.choice(["Tell me the truth.", ".secret I pry."]))
        if (command := random.choice([".recap", ".retry", ".undo", ""])) and number > 3:
            well.command(command)
            if command == ".retry":
                well.player.read_turn()
    wait_until(lambda: model.housekeeping)

    others = [*model.requests, *model.asked["record"], *model.housekeeping]
    assert all(TRUTH in request.text for request in model.asked["ruling"])
    assert MARKER not in json.dumps([[request.text, request.body] for request in others]) + json.dumps(well.player.seen)
    well.command(".reveal The truth")
    assert is_told(well)


def test_a_narrator_that_guesses_a_sealed_creatures_name_does_not_get_its_numbers(table):
    notes = "# Mill\n## The truth\n### Ghoul\nSTR 83 CON 65 SIZ 65 DEX 65 HP 13\n"
    table.command(".import mill.md world", upload("mill.md", notes.encode()))

    table.play(call("add_creature", name="Ghoul"), "Fog.")
    assert "83" not in table.model.requests[-1].results[0]

    table.model.rules(ruling(call("add_creature", name="Ghoul")))
    table.play("Fog.")
    assert "83" in table.prompt


def test_the_narrator_reads_a_private_handout_only_once_all_its_readers_have(table):
    notes = "# Inn\n## Handout: Note (for one player)\nMeet me alone.\n## Handout: Bill\nOne rope.\n"
    table.command(".import inn.md world", upload("inn.md", notes.encode()))
    table.command(".referee on")
    table.join("Bo")

    def read_after(*calls, **options):
        table.model.rules(ruling(*calls))
        table.play(call("read_lore", query="Note Bill"), "Fog.", **options)
        return [text for text in ("Meet me", "One rope") if text in table.model.requests[-1].text]

    assert read_after() == ["One rope"]
    assert read_after(call("show_handout", title="Bill", to="Ada")) == []
    with lock_room(table.room.pk) as change:
        change.save(summary=table.room.summaries.create(through=2, made_after=2, text="They came to the inn."))
    assert read_after() == []
    assert read_after(words=".secret I read it again.") == ["One rope"]
    assert read_after(call("show_handout", title="Note")) == ["Meet me"]


def test_a_private_handout_takes_none_with_it_whose_heading_only_starts_the_same():
    titles = ["Handout 1", "Handout 1 (2)", "Inn: Handout 1", "Handout 10"]

    sections = without_handouts([f"## Lore: {title}\nWords." for title in titles], ["Handout 1"])

    assert ["Words." in text for text in sections] == [False, False, False, True]


@pytest.mark.parametrize("heading", ["{{user}}'s note (for one player)", "Long " * 30 + "note (單人)"])
def test_a_private_handout_is_withheld_however_its_heading_is_shown(table, heading):
    table.command(".import inn.md world", upload("inn.md", f"# Inn\n## Handout: {heading}\nMeet me alone.".encode()))
    table.command(".referee on")

    table.play("Fog.")

    assert "Meet me" in table.model.asked["ruling"][0].text
    assert "Meet me" not in table.prompt


def test_a_private_heading_of_many_macros_is_told_from_a_long_title():
    other = f"## Lore: Handout {'a' * 110}\nWords."

    assert without_handouts([other], ["Handout " + "{{}}" * 12 + "z"]) == [other]
