import json

import pytest

from cards.library import write_notes
from rooms.models import Turn
from rooms.replay.rerun import replay
from tests.support.model_server import Fail, Hold, call, record, ruling
from tests.support.table import upload, wait_until

RULES = """
defineVariable("hp", {kind: "number", per: "character", minimum: 0, default: 10});
const parameters = {type: "object", properties: {actor: {type: "string"}, skill: {type: "string"},
  target: {type: "string"}, hidden: {type: "boolean"}}};
const OFFERS = [{label: "Push", input: ".push"}, {label: "Pray", input: ".pray"}];
defineTool("check", {description: "Checks.", parameters, roller: "actor"}, async ({arguments: given}) => {
  if (given.skill === "Flying") return "Nobody has that skill.";
  const outcome = given.skill === "Swim" ? "failure" : "success";
  const shown = given.hidden ? {to: "keepers"} : {};
  await roll("1d100", {label: given.skill, actor: given.actor, judge: () => ({outcome}), ...shown});
  if (outcome === "failure") offer(OFFERS);
  return `RESULT ${given.actor} ${given.skill} ${outcome}.`;
});
defineTool("strike", {description: "Strikes.", parameters, roller: "actor"}, async ({arguments: {actor, target}}) => {
  if (getvar("hp", {of: actor}) <= 0) return `${actor} is down.`;
  await roll("1d20", {label: "Strike", actor, against: target});
  return `${target} has ${decvar("hp", 10, {of: target})} left.`;
});
defineCommand("push", {}, async ({player}) => {
  await roll("1d100", {label: "Pushed"});
  narrate(`${player.name} pushes.`);
});
defineCommand("pray", {}, () => offer(OFFERS.slice(0, 1)));
on("turn_start", (e) => log(JSON.stringify(["start", e.actor, e.user_message, e.inputs.length])));
on("tool_use", (e) => log(`use ${e.tool}`));
on("dice_rolled", (e) => log(`rolled ${_.map(e.rolls, "skill")}`));
"""
LISTEN, SWIM = (call("check", actor="Ada", skill=skill) for skill in ("Listen", "Swim"))
BOS_LOOK = call("check", actor="Bo", skill="Look")


@pytest.fixture
def game(table):
    table.add_skill(RULES)
    table.commands(".dice players", ".referee off")
    table.ada, table.bo = table.player, table.join("Bo")
    return table


def settle(table):
    wait_until(lambda: not table.room.turns.filter(status__in=Turn.OPEN).exists())


def typed(table, text, by=None):
    table.command(text, by=by)
    settle(table)


def options(table, who):
    return {option["label"]: option["input"] for ask in table.state(who)["asks"][:1] for option in ask["options"]}


def tap(table, who, label="Roll"):
    typed(table, options(table, who)[label], by=who)


def dice(table, who=None):
    rolls = [frame for frame in table.frames(who) if frame["type"] == "dice"]
    return [f"{roll['actor']}: {roll.get('label') or roll.get('reason', '')}" for roll in rolls]


def awaited(table, who):
    return [one["name"] for one in table.state(who)["awaited"]]


def strikes(*pairs):
    return [call("strike", actor=actor, target=target) for actor, target in pairs]


def logged(table):
    turns = [table.get(f"turns/{turn.number}/") for turn in table.room.turns.order_by("number")]
    return [step["detail"]["text"] for turn in turns for step in turn["trace"]["steps"] if step["kind"] == "log"]


def test_a_player_rolls_and_the_keeper_goes_on_by_itself(game):
    game.play(LISTEN, "You strain to hear.", "A knock.", words="I listen.")
    assert "Ada will roll Listen" in game.model.requests[-1].results[0]
    assert (dice(game), game.state()["asks"][0]["label"]) == ([], "Listen")
    assert (game.state(game.bo)["asks"], awaited(game, game.bo)) == ([], ["Ada"])

    tap(game, game.ada)

    assert "RESULT Ada Listen success." in game.prompt
    assert game.story(game.bo)[:2] + game.story(game.bo)[3:] == ["I listen.", "You strain to hear.", "A knock."]
    assert (dice(game), game.state()["asks"], awaited(game, game.bo)) == (["Ada: Listen"], [], [])
    assert logged(game) == ['["start","Ada","I listen.",1]', "use check", "rolled Listen", '["start","Ada","",0]']
    game.play("Fog.")
    assert ("RESULT" in game.prompt, "Ada checks Listen" in game.prompt) == (False, True)


@pytest.mark.parametrize(
    "roll", [call("skill_check", skill_name="Listen", target=50), call("roll_dice", expression="1d6", actor="ada")]
)
def test_the_built_in_dice_are_asked_for_too(game, roll):
    game.play(roll, "Fog.")
    assert dice(game) == []
    tap(game, game.ada)
    assert len(dice(game)) == 1


@pytest.mark.parametrize(
    "roll",
    [
        call("check", actor="Ada", skill="Listen", hidden=True),
        call("skill_check", actor="Ada", skill_name="Listen", target=50, hidden=True),
        call("check", actor="Cy", skill="Listen"),
        call("check", actor="Wolf", skill="Listen"),
        call("check", actor="Kim", skill="Listen"),
        call("roll_dice", expression="1d6"),
        call("roll_dice", expression="1d6", actor="Ad"),
    ],
    ids=["hidden", "hidden and built in", "absent", "creature", "keeper", "nobody's", "a stranger's"],
)
def test_some_rolls_need_no_ask(game, roll):
    game.invite("Cy")
    game.join("Kim", "keeper")
    game.command(".npc add Wolf hp=5")
    game.play(roll, "Fog.")
    assert (len(dice(game)), awaited(game, game.ada)) == (1, [])


def test_a_call_that_rolls_nothing_is_answered_at_once(game):
    game.play(call("check", actor="Ada", skill="Flying"), "Fog.")
    assert (game.model.requests[-1].results, awaited(game, game.ada)) == (["Nobody has that skill."], [])


def test_the_keeper_rolls_unless_the_room_says_otherwise(table):
    table.add_skill(RULES)
    table.play(LISTEN, "Fog.")
    assert (dice(table), table.get("")["dice"]) == (["Ada: Listen"], "keeper")
    assert "players|keeper" in table.refusal(".dice mine")


def test_an_ask_is_answered_once_and_only_by_its_player_or_a_keeper(game):
    game.play([SWIM, BOS_LOOK], "Fog.")
    ada, bo = options(game, game.ada)["Roll"], options(game, game.bo)["Roll"]
    assert game.try_command(ada, by=game.bo).status_code == 403
    assert [game.try_command(ada, by=game.ada).status_code for _ in range(3)] == [200, 409, 409]
    settle(game)
    assert game.try_command(ada, by=game.ada).status_code == 409
    typed(game, bo)
    assert dice(game) == ["Ada: Swim", "Bo: Look"]


def test_players_own_checks_fall_as_they_tap(game):
    game.play([LISTEN, BOS_LOOK], "Fog.")
    tap(game, game.bo)
    assert (dice(game), awaited(game, game.bo), len(game.model.requests)) == (["Bo: Look"], ["Ada"], 2)
    tap(game, game.ada)
    assert len(game.model.requests) == 3


def test_blows_fall_in_order_whoever_taps_first_and_the_fallen_do_not_strike(game):
    game.command(".npc add Wolf x2 hp=5")
    game.play(strikes(("Ada", "Wolf 1"), ("Wolf 1", "Ada"), ("Wolf 2", "Ada"), ("Bo", "Wolf 2")), "Fog.")
    tap(game, game.bo)
    assert (dice(game), game.state(game.bo)["asks"], awaited(game, game.bo)) == ([], [], ["Ada"])
    tap(game, game.ada)
    assert dice(game) == ["Ada: Strike → Wolf 1", "Wolf 2: Strike → Ada", "Bo: Strike → Wolf 2"]
    assert "Wolf 1 is down." in game.prompt


def test_a_player_who_falls_first_is_no_longer_asked(game):
    game.command(".npc add Wolf x2 hp=5")
    game.play(strikes(("Ada", "Wolf 1"), ("Wolf 2", "Bo"), ("Bo", "Wolf 2")), "Fog.")
    tap(game, game.ada)
    assert (game.state(game.bo)["asks"], "Bo is down." in game.prompt) == ([], True)


def test_a_call_behind_an_ask_waits_but_a_look_up_does_not(game):
    later = [call("game_clock", action="set", value="D1 09:00"), call("get_stat", path="hp", of="Bo")]
    game.play([LISTEN, *later], "Fog.")
    assert (game.get("clock/")["time"], game.model.requests[-1].results[2]) == ("", "hp = 10")
    tap(game, game.ada)
    assert game.get("clock/")["time"] == "D1 09:00"


def test_a_failure_offers_more_on_the_same_ask_and_what_follows_waits(game):
    game.play([SWIM, call("roll_dice", expression="1d6", actor="Tide")], "Fog.")
    first = game.state()["asks"][0]["id"]
    tap(game, game.ada)
    assert (list(options(game, game.ada)), dice(game)) == (["Push", "Pray", "Accept the result"], ["Ada: Swim"])
    tap(game, game.ada, "Pray")
    assert (game.state()["asks"][0]["id"], list(options(game, game.ada))) == (first, ["Push", "Accept the result"])
    typed(game, options(game, game.ada)["Push"])
    assert dice(game) == ["Ada: Swim", "Ada: Pushed", "Tide: "]
    assert "Ada pushes." in game.prompt.split("RESULT Ada Swim failure.")[1]


@pytest.mark.parametrize(("answer", "rolls"), [("Accept the result", 1), (".push harder", 2)])
def test_an_offer_is_declined_or_typed_by_hand(game, answer, rolls):
    game.play(SWIM, "Fog.", "You sink.")
    tap(game, game.ada)
    typed(game, options(game, game.ada).get(answer, answer), by=game.ada)
    assert (len(dice(game)), game.story()[-1], game.state()["asks"]) == (rolls, "You sink.", [])


@pytest.mark.parametrize("pace", ["each", "round"])
def test_a_keepers_go_rolls_and_accepts_all(game, pace):
    game.play([SWIM, BOS_LOOK], "Fog.", "Onward.")
    game.command(f".pace {pace}")
    typed(game, ".go")
    assert (dice(game), game.story()[-1]) == (["Ada: Swim", "Bo: Look"], "Onward.")


def test_a_players_go_rolls_only_for_those_who_are_away(game):
    game.play(BOS_LOOK, "Fog.", "Onward.")
    assert "waiting for Bo" in game.refusal(".go", by=game.ada)
    game.bo.close()
    wait_until(lambda: game.state()["awaited"] == [{"name": "Bo", "online": False}])
    typed(game, ".go", by=game.ada)
    assert (dice(game), game.story()[-1]) == (["Bo: Look"], "Onward.")


def test_a_new_action_settles_ones_own_asks_and_gets_their_results(game):
    game.play(SWIM, "Fog.")
    game.ada.send(type="input", text="I give up.")
    wait_until(lambda: len(game.model.requests) == 3)
    settle(game)
    assert (dice(game), len(game.model.requests)) == (["Ada: Swim"], 3)
    assert ("RESULT Ada Swim failure." in game.prompt, "Ada: I give up." in game.prompt) == (True, True)


def test_anothers_action_leaves_the_ask_open_and_the_model_is_told(game):
    game.play(LISTEN, "Fog.")
    game.play("Fog.", by=game.bo)
    assert (awaited(game, game.bo), "Ada: Listen" in game.prompt.split("still awaited")[1]) == (["Ada"], True)


def test_the_next_round_waits_for_the_dice(game):
    def act_early():
        game.command(".pace round")
        for player in (game.ada, game.bo):
            player.api.post(f"{game.path}/messages/", {"mode": "act", "text": "I run."}, format="json")

    game.play(LISTEN, "Fog.", meanwhile=act_early)
    settle(game)
    assert len(game.model.requests) == 2
    game.model.replies("A knock.", "You run.")
    tap(game, game.ada)
    assert game.story()[-2:] == ["A knock.", "You run."]


def test_the_same_dice_are_not_asked_for_again_with_their_result(game):
    game.play(LISTEN, "Fog.", call("check", actor="ada", skill="Listen"), "A knock.")
    tap(game, game.ada)
    assert ("settled already" in game.model.requests[-1].results[0], game.state()["asks"]) == (True, [])


def test_undo_restores_the_ask_and_then_takes_it_away(game):
    game.play(LISTEN, "Fog.")
    asks = game.state()["asks"]
    tap(game, game.ada)
    game.command(".undo")
    assert (game.state()["asks"], dice(game)) == (asks, [])
    game.command(".undo")
    assert (game.state()["asks"], game.story()) == ([], [])


def test_the_dice_stand_when_the_model_fails_to_go_on(game):
    game.play(LISTEN, "Fog.", Fail(), "A knock.")
    tap(game, game.ada)
    typed(game, ".retry")
    assert (dice(game), game.story()[-1], "RESULT Ada Listen" in game.prompt) == (["Ada: Listen"], "A knock.", True)


def test_an_ask_survives_a_restart(game, app):
    game.play(LISTEN, "Fog.", "A knock.")
    game.close()
    app.stop()
    app.start()
    ada = game.rejoin(game.ada.seat)
    typed(game, ada.on_join.state["asks"][0]["options"][0]["input"], by=ada)
    assert game.story()[-1] == "A knock."


def test_the_ask_of_a_secret_action_is_secret(game):
    game.play([call("check", actor="Ada", skill="Pilfer"), BOS_LOOK], "Fog.", words=".secret I steal.")
    roll = options(game, game.ada)["Roll"]
    assert (awaited(game, game.bo), game.state(game.bo)["asks"]) == ([], [])
    assert game.try_command(roll, by=game.bo).status_code == 409
    game.play("Fog.", by=game.bo)
    game.model.replies("PURSE")
    typed(game, roll, by=game.ada)
    assert dice(game, game.ada) == ["Ada: Pilfer", "Bo: Look"]
    shown = game.all_for(game.bo) + json.dumps(game.bo.seen)
    assert ("Pilfer" in shown, "PURSE" in shown, game.story(game.ada)[-1]) == (False, False, "PURSE")


def test_each_turn_of_an_ask_replays_as_it_was_played(game):
    game.command(".npc add Wolf hp=5")
    game.play([SWIM, *strikes(("Wolf", "Ada"))], "Fog.", words=".secret I dive.")
    tap(game, game.ada)
    tap(game, game.ada, "Push")
    replays = [replay(game.keeper, turn) for turn in game.room.turns.all()]
    assert [(one.differences, one.results, one.notes) for one in replays] == [([], [], [])] * 4


def test_an_offer_must_be_a_scripts_command(table):
    table.add_skill(RULES.replace('".pray"}', '".undo"}'))
    table.commands(".dice players", ".referee off")
    table.play(SWIM, "Fog.")
    tap(table, table.player)
    assert (list(options(table, table.player)), "offer was dropped" in table.warnings) == (
        ["Push", "Accept the result"],
        True,
    )


def test_the_ruling_asks_and_rules_again_on_the_result(game):
    game.command(".referee on")
    game.model.rules(ruling(LISTEN))
    game.play("You strain to hear.", "A knock.")
    assert (len(game.model.asked["ruling"]), "Ada will roll Listen" in game.prompt) == (1, True)
    tap(game, game.ada)
    assert "RESULT Ada Listen success." in game.model.asked["ruling"][1].text
    assert ("RESULT Ada Listen success." in game.prompt, game.story()[-1]) == (True, "A knock.")


def test_a_round_of_a_fight_is_ruled_once_and_recorded_once_and_no_wound_twice(game):
    game.commands(".referee on", ".npc add Wolf hp=25", ".npc add Rat hp=25")
    game.model.rules(ruling(*strikes(("Wolf", "Rat"), ("Ada", "Wolf"), ("Wolf", "Bo"))))
    wounds = [(f"{of} takes 10", call("adjust_variable", var_id="hp", delta=-10, of=of)) for of in ("Rat", "Wolf")]
    game.model.records(record(*wounds))
    game.play("You swing.", "The rat takes 10 damage. The wolf takes 10 damage.")
    game.model.asked["ruling"].clear()
    tap(game, game.ada)
    assert [len(game.model.asked["ruling"]), len(game.model.requests), len(game.model.asked["record"])] == [0, 2, 1]
    assert [one["values"] for one in game.get("creatures/")] == [{"hp": 15}] * 2


def test_the_rehearsal_keeper_asks_and_goes_on(table, rehearsal):
    table.command(".dice players")
    assert "up to the dice" in table.player.says("I search the desk.").reply
    tap(table, table.player)
    assert (dice(table), "Ada" in table.story()[-1], len(table.story())) == (["Ada: Perception"], True, 4)


def test_a_module_can_have_players_roll(table):
    table.command(".import m.md world", upload("m.md", b"---\ndice: players\n---\n# Marsh\n\nFog."))
    assert table.state()["dice"] == "players"


def test_what_a_tap_changed_is_not_booked_again_though_another_turn_came_between(game):
    game.commands(".referee on", ".npc add Wolf hp=25")
    game.model.rules(ruling(*strikes(("Ada", "Wolf"), ("Bo", "Wolf"))))
    game.play("You swing.")
    tap(game, game.ada)
    game.command(".st @Bo hp=0")
    game.play("Fog.")
    game.model.records(record(("The wolf takes 10", call("adjust_variable", var_id="hp", delta=-10, of="Wolf"))))
    game.model.replies("The wolf takes 10 damage.")
    tap(game, game.bo)
    assert (game.story()[-1], game.get("creatures/")[0]["values"]) == ("The wolf takes 10 damage.", {"hp": 15})


def test_an_awaited_roll_is_not_asked_for_again_by_a_later_ruling(game):
    game.command(".referee on")
    reworded = call("check", actor="ada", skill="Listen")
    game.model.rules(ruling(call("search_story", query="door"), LISTEN), ruling(reworded))
    game.play("You strain to hear.")
    assert len(game.state()["asks"]) == 1
    game.model.rules(ruling(LISTEN))
    game.play("Fog.", by=game.bo)
    assert len(game.state()["asks"]) == 1


def test_only_those_in_a_secret_scene_can_restart_its_failed_narration(game):
    game.play(LISTEN, "Roll.", words=".secret I listen.")
    game.model.replies(Fail())
    tap(game, game.ada)
    game.play(BOS_LOOK, "Roll.", by=game.bo)
    tap(game, game.bo)
    turns = game.room.turns.count()

    assert "rounds" in game.refusal(".go", by=game.bo)
    typed(game, ".go", by=game.ada)
    assert (game.room.turns.count(), "RESULT Ada Listen" in game.prompt) == (turns + 1, True)


def test_dice_are_narrated_though_their_seat_is_removed_meanwhile(game):
    game.play(LISTEN, "Roll.")
    game.model.replies(hold := Hold("She hears it.", rest=""))
    game.command(options(game, game.ada)["Roll"], by=game.ada)
    hold.wait()

    game.api.delete(f"{game.path}/seats/{game.ada.seat['id']}/")
    hold.release()
    settle(game)

    assert game.story(game.bo)[-1] == "She hears it."


def test_a_new_chapter_drops_the_open_asks_until_it_is_undone(game):
    write_notes(game.account, "# Two\n## Opening\nSnow falls.")
    game.play(LISTEN, "Roll.")
    asked = options(game, game.ada)

    game.command(".chapter Two")
    assert game.state(game.ada)["asks"] == []

    game.command(".undo")
    assert options(game, game.ada) == asked != {}


def test_a_player_cannot_leave_a_character_whose_roll_is_awaited(game):
    game.post("characters/", name="Ines")
    game.play(LISTEN, "Fog.")
    assert "once your roll is settled" in game.refusal(".pc claim Ines", by=game.ada)
    typed(game, ".go", by=game.ada)
    game.command(".pc claim Ines", by=game.ada)
