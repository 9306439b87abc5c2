import json

import pytest

from hooks.base.limits import MAX_CREATURES
from tests.support.model_server import call
from tests.support.table import upload

RULES = """
defineVariable("hp", {kind: "number", per: "character", visibility: "player", minimum: 0, default: 10,
  aliases: ["生命"]});
defineVariable("grit", {kind: "number", per: "character", default: 25});
defineTool("bite", {description: "Bites.", parameters: {type: "object", properties: {actor: {type: "string"},
  target: {type: "string"}}}}, async ({arguments: {actor, target}}) => {
  const judge = () => ({outcome: "success", target: 7351});
  await roll("1d1+4219", {label: "Bite", actor, against: target, judge});
  decvar("hp", 4, {of: target});
});
defineCommand("foes", {}, () => narrate(JSON.stringify(creatures)));
"""
WOLVES = call("add_creature", name="Wolf", count=2, stats="生命=8 fangs 3")


@pytest.fixture
def den(table):
    table.add_skill(RULES)
    table.command(".referee off")
    return table


def creatures(table):
    return {one["name"]: one["values"] for one in table.get("creatures/")}


def looks(table):
    return {one["name"]: one["state"] for one in table.state()["creatures"]}


def test_several_creatures_and_namesakes_are_numbered(den):
    den.play([WOLVES, *(call("add_creature", name=name) for name in ("wolf", "Bat", "Bat", "Ada"))], "Fog.")
    assert list(creatures(den)) == ["Wolf 1", "Wolf 2", "wolf 3", "Bat", "Bat 2", "Ada 2"]


def test_the_prompt_holds_only_the_numbers_that_were_given_or_have_changed(den):
    den.play([WOLVES, call("adjust_variable", var_id="hp", delta=-3, of="wolf 2")], "Fog.")
    den.play("Fog.")
    assert "- Wolf 1 (hp 8), Wolf 2 (hp 5): fangs 3\n" in den.prompt


def test_undo_takes_back_a_creature_and_its_removal(den):
    den.play(WOLVES, "Fog.")
    den.play(call("remove_creature", name="Wolf 1"), "Fog.")
    assert list(creatures(den)) == ["Wolf 2"]
    den.command(".undo")
    assert list(creatures(den).items()) == [(f"Wolf {n}", {"hp": 8, "fangs": 3}) for n in (1, 2)]
    den.command(".undo")
    assert creatures(den) == {}


def test_players_learn_of_a_creature_from_a_public_roll_and_see_only_how_it_looks(den):
    den.play([WOLVES, call("roll_dice", expression="1d6", actor="Wolf 1", hidden=True)], "Fog.")
    den.play(call("bite", actor="Wolf 1", target="Ada"), "Fog.", words=".secret I creep closer.")
    assert looks(den) == {}
    den.play(call("bite", actor="Wolf 2", target="Ada"), "Fog.")
    assert looks(den) == {"Wolf 2": "unhurt"}
    den.play([call("bite", actor="Ada", target=f"Wolf {n}") for n in (1, 2, 2)], "Fog.")
    assert den.state()["creatures"] == [
        {"id": "npc:wolf 1", "name": "Wolf 1", "state": "hurt"},
        {"id": "npc:wolf 2", "name": "Wolf 2", "state": "down"},
    ]


@pytest.mark.parametrize(
    ("roll", "line"),
    [
        (call("bite", actor="Wolf 1", target="Ada"), "Wolf 1 checks Bite → Ada: 4220. Success."),
        (call("roll_dice", actor="wolf 2", expression="1d1+4219<=7351"), "Wolf 2 rolls 4220. Success."),
        (call("roll_dice", actor="The wolf 2", expression="1d1+4219<=7351"), "Wolf 2 rolls 4220. Success."),
        (call("skill_check", actor="Wolf 1", skill_name="Bite", dc=7351, modifier=4219), "Wolf 1 checks Bite: 42"),
    ],
)
def test_a_creatures_numbers_reach_the_model_and_no_dice_line(den, roll, line):
    [dice] = den.play([WOLVES, roll], "Fog.").of_type("dice")
    assert dice["text"].startswith(line)
    shown = json.dumps(den.player.seen) + den.all_for(den.player)
    assert ("4219" in shown, "7351" in shown) == (False, False)
    den.play("Fog.")
    assert "7351" in den.prompt


def test_a_roll_against_a_creature_shows_the_dice_and_not_the_target(den):
    [dice] = den.play([WOLVES, call("bite", actor="Ada", target="Wolf 2")], "Fog.").of_type("dice")
    assert (dice["text"], "target" in dice) == ("Ada checks Bite → Wolf 2: 1d1+4219 = 4220. Success.", False)


def test_a_script_adds_reads_and_removes_creatures(den):
    script = """
    on("turn_start", () => {
      const [first, second] = [addCreature("Rat", {生命: 3}), addCreature("rat")];
      decvar("hp", 1, {of: first});
      narrate([second.name, getvar("hp", {of: "Rat"}), creatures.length, _.map(creatures, "name")].join());
    });
    on("reply_ready", async () => { await roll("1d1", {actor: creatures[0]}); narrate([...creatures].length); });
    defineCommand("clear", {}, () => { for (const one of creatures) removeCreature(one); });
    """
    den.add_skill(script, name="rats")
    turn = den.play("Fog.")
    assert (turn.reply, turn.of_type("dice")[0]["text"]) == ("Fog.\n\nrat 2,2,2,Rat,rat 2\n2", "Rat rolls 1.")
    assert json.loads(den.player.says(".foes").reply)[0] == {
        "id": "npc:rat",
        "name": "Rat",
        "seen": True,
        "state": "hurt",
    }
    assert creatures(den) == {"Rat": {"hp": 2}, "rat 2": {}}
    den.player.says(".clear")
    assert (creatures(den), den.warnings) == ({}, "")


@pytest.mark.parametrize(
    ("code", "warning"),
    [
        ("addCreature('')", "a name must have"),
        ("addCreature('Rat', 'hp=3')", "must be an object"),
        ("removeCreature('Ada')", "player's character"),
        ("removeCreature('Rat')", "no character"),
        ("offer([{label: 'Push'}])", "input"),
        ("_.times(51, () => addCreature('Rat'))", "at most 50 creatures"),
    ],
)
def test_a_bad_call_is_skipped_with_a_warning(den, code, warning):
    den.add_skill(f'on("turn_start", () => {{ {code}; narrate("Went on.") }})', name="rats")
    assert "Went on." in den.play("Fog.").reply
    assert warning in den.warnings


def test_past_the_limit_none_is_added(den):
    den.play(call("add_creature", name="Rat", count=MAX_CREATURES + 1), "Fog.")
    assert ("at most 50 creatures" in den.model.requests[-1].results[0], creatures(den)) == (True, {})


def test_a_write_to_a_creature_that_a_keeper_removed_meanwhile_is_skipped(den):
    den.command(".npc add Wolf hp=8")
    den.play(call("bite", actor="Ada", target="Wolf"), "Fog.", meanwhile=lambda: den.command(".npc remove Wolf"))
    assert ("no longer has that creature" in den.warnings, creatures(den)) == (True, {})


def test_a_keeper_adds_changes_lists_and_removes_creatures(den):
    assert "Wolf 3 (unhurt): ac 13, hp 11" in den.command(".npc add Wolf x3 hp=11 ac=13")["message"]
    den.commands(".npc remove Wolf 2", ".st @Wolf 1 hp-3")
    assert den.command(".npc")["message"] == "Wolf 1 (hurt): ac 13, hp 8\nWolf 3 (unhurt): ac 13, hp 11"


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("Thug hp=9 Spot Hidden 40", {"Thug": {"hp": 9, "Spot Hidden": 40}}),
        ("Deep One hp=9", {"Deep One": {"hp": 9}}),
        ("Deep One ×2 hp 9", {"Deep One 1": {"hp": 9}, "Deep One 2": {"hp": 9}}),
        ('"Guard 7" hp 9', {"Guard 7": {"hp": 9}}),
        ('"Deep One" hp=9 cry="Ia"', {"Deep One": {"hp": 9, "cry": "Ia"}}),
        ('"Deep One"', {"Deep One": {}}),
        ("Guard 7 hp 9", {"Guard 7": {"hp": 9}}),
        ("Old Man Marsh", {"Old Man Marsh": {}}),
        ("2 Deep One hp 9", {"Deep One 1": {"hp": 9}, "Deep One 2": {"hp": 9}}),
        ('"Guard 7" x 2', {"Guard 7 1": {}, "Guard 7 2": {}}),
        ("2只狼", {"狼 1": {}, "狼 2": {}}),
        ("Phoenix", {"Phoenix": {}}),
        ("狼ｘ２ 生命9力量50", {"狼 1": {"hp": 9, "力量": 50}, "狼 2": {"hp": 9, "力量": 50}}),
    ],
)
def test_the_name_is_told_from_the_numbers(den, line, added):
    den.command(f".npc add {line}")
    assert creatures(den) == added


def test_an_unclear_count_adds_no_creature(desk):
    for line in ("Rat x0", "Rat x1.5 hp=3", "Rat hp=5 x2", "Rat x3hp=2", "三只狼", "1.5 rats hp=3", "Rat x-2"):
        desk.refusal(f".npc add {line}")
    assert desk.get("creatures/") == []


def test_a_creature_is_described_by_the_labels_of_the_rooms_language(table):
    table.api.patch(f"{table.path}/", {"locale": "zh"}, format="json")
    table.command(".skill enable coc7")
    assert "敏捷 40" in table.command(".npc add 食尸鬼 dex=40")["message"]


def test_players_reach_no_creature(den):
    den.command(".npc add Wolf hp=8")
    for text in (".npc", ".npc add Bat", ".npc remove Wolf", ".st @Wolf", ".st @Wolf hp=1", ".st @Wo", ".st @Nobody"):
        response = den.try_command(text, by=den.player)
        assert response.status_code in (400, 403)
        assert "Wolf" in text or "Wolf" not in response.json()["detail"]
    assert den.player.api.get(f"{den.path}/creatures/").status_code == 403
    assert creatures(den) == {"Wolf": {"hp": 8}}


def test_a_creature_without_numbers_takes_the_modules(den):
    notes = "# Marsh\n\n## Grey Wolf\n\nSTR 60 CON 50 SIZ 40 DEX 70\n\nHP 9\n"
    den.command(".import marsh.md world", upload("marsh.md", notes.encode()))
    den.command(".npc add Wolf")
    den.play([call("add_creature", name="grey wolf"), call("add_creature", name="Olf")], "Fog.")
    block = {"STR": 60, "CON": 50, "SIZ": 40, "DEX": 70, "hp": 9}
    assert creatures(den) == {"Wolf": block, "grey wolf": block, "Olf": {}}
