import pytest

from rooms.commands.base import SENT, anyone, done
from rooms.commands.catalogue import COMMANDS
from rooms.game.commands import is_command
from tests.support.model_server import call
from tests.support.table import client_for


@pytest.mark.parametrize(
    "text", [".help", "。help", "/help", " .Help ", "．ｈｅｌｐ", ".r1d20", ".rd100", ".vra set culprit X"]
)
def test_commands_are_recognised_as_people_type_them(text):
    assert is_command(text)


@pytest.mark.parametrize("text", [",W Bo hush", "·w Bo hush", "!rh 1d6", ">secret I hide", "..Secret I hide"])
def test_a_private_command_after_a_wrong_sign_is_no_action(text):
    assert is_command(text)


@pytest.mark.parametrize(
    "text", ["...I wait", "...secret door?", "。。。好吧", "。。好吧", "…and then", ".45 calibre", "Try .help"]
)
def test_prose_that_starts_with_a_dot_is_play(text):
    assert not is_command(text)


def test_a_mistyped_private_command_is_refused_and_reaches_nobody(table):
    bo = table.join("Bo")
    slips = [
        ". secret",
        ". W Bo",
        ".Whisper Bo",
        ".wBo",
        ".secret;",
        "..secret",
        ",w Bo",
        "、w Bo",
        "。私聊 Bo",
        ".\u200bw Bo",
    ]

    for slip in slips:
        assert table.player.types(f"{slip} MARKER").of_type("system")[0]["refused"], slip
    table.play(words="\u200b.secret MARKER")

    assert "MARKER" not in table.all_for(bo)


def test_a_scripts_command_replaces_a_built_in_one_that_is_not_reserved(table, monkeypatch):
    monkeypatch.setattr(
        "rooms.commands.running.COMMANDS", [*COMMANDS, anyone(".wave", "Built in.", lambda _: done(SENT))]
    )
    assert table.command(".wave两次")["message"] == "Sent."

    answer = table.install(
        'for (const name of ["wave", "x"]) defineCommand(name, { help: "Ours." }, () => narrate("Hi."))'
    )

    assert table.player.says(".wave").reply == "Hi."
    assert [one["help"] for one in table.player.seen.state["commands"] if one["name"] == "wave"] == ["Ours."]
    assert answer["warnings"] == ["Gullhaven#1: The command “.x” was dropped. That name is built in."]


def test_a_commands_answer_goes_to_its_sender_alone(table):
    table.define("culprit", "text", visibility="keeper", default="verger")
    ada, kim = table.player, table.join("Kim", "keeper")

    assert "verger" in kim.types(".var list").of_type("system")[0]["text"]
    assert "Try .var" in kim.types(".vra set culprit verger").of_type("system")[0]["text"]
    table.play()
    assert "verger" not in str(ada.seen)


def test_a_player_is_refused_every_keepers_command(table):
    texts = [f".{command.name} {command.verb}" for command in COMMANDS if not command.for_players]

    for text in [*texts, ".import x world", ".var nonsense"]:
        assert table.try_command(text, by=table.player).status_code == 403, text
        assert table.player.types(text)[-1]["code"] == "forbidden", text


def test_help_lists_what_the_caller_may_do(desk):
    player = client_for(key=desk.invite("Ada")["key"])

    assert ".undo" in desk.command(".help")["message"]
    assert ".undo" not in player.post(f"{desk.path}/commands/", {"text": ".help"}).json()["message"]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (".r 2d1 + 3 to hit", "Keeper rolls 2d1 + 3 = 5. (to hit)"),
        ("。r２ｄ１侦查", "Keeper rolls 2d1 = 2. (侦查)"),
        (".r 2d1>=1", "Keeper rolls 2d1>=1 = 2 (dice counted)."),
        (".r 2d1>=2", "Keeper rolls 2d1>=2 = 2 (dice added up) against 2. Success."),
        (".r 1d1 - a guess", "Keeper rolls 1d1 = 1. (- a guess)"),
    ],
)
def test_a_roll_takes_a_reason(desk, text, sentence):
    assert desk.command(text)["message"] == sentence


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I wait.", "not a command"),
        (".r 1d20+", "cannot be rolled"),
        (".skill enable nothing", "no skill"),
        (".skill disable nothing", "No skill"),
        (".skill dance", ".skill enable"),
        (".import /etc/passwd world", "no card"),
        (".import world", ".import <file>"),
        (".card remove Nothing", "no card"),
        (".opening 1", "no opening"),
        (".var set oil", ".var set"),
        (".var define oil", ".var define"),
        (".var define oil colour", "kind"),
        (".var define oil number 0 10", "min=0"),
        (".var define oil number visibility=gm", "visibility"),
        (".var define oil number max=lots", "neither a number nor a declared variable"),
        (".var add oil lots", "number"),
        (".var set __proto__.x 1", "__proto__"),
        (".var expose .", "path"),
        (".retry now", ".retry"),
    ],
)
def test_a_bad_command_names_its_cause_and_changes_nothing(desk, text, cause):
    assert cause in desk.refusal(text)
    assert (desk.values, desk.tree) == ({}, {})


def test_a_lone_percentile_die_shows_1_to_100(table):
    for typed in ("d%", "Ｄ％<=65", "2d%kl1+1d10"):
        table.command(f".r {typed}")
    table.play(call("roll_dice", expression="1d%"), "Fog.")

    assert [one["expr"] for one in table.frames() if "expr" in one] == ["d100", "d100<=65", "2d%kl1+1d10", "1d100"]


def test_a_number_with_an_exponent_makes_no_second_value(desk):
    ada = desk.seated(desk.invite("Ada"))

    desk.command(".st hp=1e999", by=ada)

    assert desk.sheet(ada) == {"hp": "1e999"}
    for number in ("1e999", "2x10", "1_000"):
        assert "cannot be read" in desk.refusal(f".st hp {number}", by=ada)


def test_variables_are_declared_and_written(desk):
    for command in [
        "define oil number min=0 max=9 default=4 label=“Lamp oil”",
        "define 心情 enum options=平静，狂躁",
        "define code text",
        "add oil -1.5",
        "set 心情 狂躁",
        "set code 007",
        'set "old tom.age" 70',
        'set bag ["rope", "map"]',
        "set note The door is   open",
    ]:
        desk.command(f".var {command}")

    assert desk.values == {"oil": 2.5, "心情": "狂躁", "code": "007"}
    assert desk.tree == {"old tom": {"age": 70}, "bag": ["rope", "map"], "note": "The door is   open"}
    assert desk.get("variables/")[0]["label"] == "Lamp oil"


def test_hiding_a_module_variable_makes_it_the_keepers(desk):
    desk.define("oil")

    desk.command(".var hide oil")

    assert desk.get("variables/")[0]["visibility"] == "keeper"


def test_exposing_a_path_that_is_not_there_says_so(desk):
    assert "nothing at" in desk.command(".var expose twon")["warnings"][0]


@pytest.mark.parametrize(
    ("typed", "text"),
    [(".note: He did it.", "He did it."), ("。note：是他干的", "是他干的"), (".note(He did it.)", "(He did it.)")],
)
def test_punctuation_after_a_commands_name_does_not_make_it_a_public_action(desk, typed, text):
    assert is_command(typed)

    desk.command(typed)

    assert [(frame["text"], frame["to"]) for frame in desk.get("transcript/")["results"]] == [(text, [])]
