import json

import pytest

from rooms.actions import variables
from rooms.keeper import record as record_step
from rooms.keeper.amounts import HEALTH_SIGNS, ITEM_SIGNS, VALUE_SIGNS
from rooms.keeper.quotes import find_quote
from tests.support.model_server import Fail, Hold, call, record, ruling
from tests.support.table import update


def hurt(change, actor="Ada"):
    return call("change_hp", actor=actor, change=change)


def play(table, narration, *quoted, **options):
    table.model.records(record(*quoted))
    return table.play(narration, **options)


def wound(table, **options):
    return play(table, "The beam falls. Ada **takes 4\ndamage**.", ("ada takes 4 damage", hurt("-4")), **options)


def causes(table):
    steps = table.get(f"turns/{table.last_turn['number']}/")["trace"]["steps"]
    return " ".join(step["detail"]["result"] for step in steps if step["kind"] == "tool" and step["event"] == "record")


def test_a_change_is_a_line_for_its_player_and_undo_takes_both_back(coc):
    [line] = wound(coc).of_type("system")

    assert (coc.sheet()["hp"], line["to"], line["take_back"]) == (8, ["Ada"], True)
    assert "12 → 8" in line["text"]
    assert "ada takes 4 damage" in line["text"]
    assert "changes" not in line
    assert "12 → 8" not in coc.all_for(coc.bo)
    coc.command(".undo")
    assert coc.sheet()["hp"] == 12
    assert "12 → 8" not in coc.all_for(coc.player)


def test_a_retried_turn_books_its_wound_again(coc):
    wound(coc)
    coc.model.replies("Ada takes 3 damage.")
    coc.model.records(record(("takes 3 damage", hurt("-3"))))

    coc.command(".retry")
    coc.player.read_turn()

    assert coc.sheet()["hp"] == 9


def test_one_change_is_taken_back_once_by_its_player_and_the_others_are_told(coc):
    [line] = wound(coc).of_type("system")
    play(coc, "Ada takes 3 damage.", ("takes 3 damage", hurt("-3")))

    assert coc.try_command(f".takeback {line['id']}", by=coc.bo).status_code == 409
    coc.command(f".takeback {line['id']}", by=coc.player)

    assert coc.try_command(f".takeback {line['id']}").status_code == 409
    assert coc.sheet()["hp"] == 9
    assert "Ada took back a change" in coc.story(coc.bo)[-1]
    coc.command(".takeback")
    assert coc.sheet()["hp"] == 12


def test_what_the_rules_derived_from_a_change_is_taken_back_with_it(coc):
    coc.command(".st con=60 siz=60", by=coc.player)
    before = coc.sheet()
    play(coc, "Ada takes 7 damage.", ("takes 7 damage", hurt("-7")))
    assert coc.sheet()["major_wound"]

    coc.command(".takeback", by=coc.player)

    assert coc.sheet() == before


def total(value):
    return call("set_variable", var_id="hp", of="Ada", value=value)


def wait(span):
    return call("game_clock", action="advance", value=span)


def item(name, count):
    return call("change_item", of="Ada", item=name, count=count)


def test_each_check_refuses_with_its_cause(coc):
    for narration, quote, asked, cause in [
        ("The beam holds.", "takes 4 damage", hurt("-4"), "does not have these words"),
        ("The beam holds. <!-- Ada takes 4 damage -->", "takes 4 damage", hurt("-4"), "does not have these words"),
        ("<think>Ada takes 4 damage</think>Fog.", "takes 4 damage", hurt("-4"), "does not have these words"),
        ("Ada takes 4 damage.", "", hurt("-4"), "does not have these words"),
        ("The beam grazes Ada.", "grazes Ada", hurt("-4"), "does not give this amount"),
        ("Ada takes 40 damage.", "takes 4", hurt("-4"), "does not give this amount"),
        ("Ada is down to 7 hit points.", "down to 7", hurt("-7"), "does not give this amount"),
        ("Ada is down to 7 hit points.", "down to 7", hurt("-4"), "does not give this amount"),
        ("Ada recovers two hit points.", "recovers two", total(2), "does not give this amount"),
        ("It would have done 4 damage.", "done 4 damage", hurt("-4"), "only supposes"),
        ("Ada loses 3 Sanity.", "loses 3 Sanity", hurt("-3"), "another value"),
        ("Ada失去3点理智。", "失去3点理智", hurt("-3"), "another value"),
        ("Ada loses three magic points.", "loses three", hurt("-3"), "another value"),
        ("Ada失去三点理智并后退。", "失去三点理智", hurt("-3"), "another value"),
        ("Ada regains 4 hit points.", "regains 4", hurt("-4"), "the other way"),
        ("Ada loses 3 Sanity.", "loses 3", call("adjust_variable", var_id="san", delta=3), "the other way"),
        ("Ada loses her key.", "loses her key", item("key", 1), "the other way"),
        ("You wait 2 hours.", "You wait", wait("2m"), "another length"),
        ("Half an hour passes.", "an hour passes", wait("1h"), "another length"),
        ("It blows in 2 hours.", "in 2 hours", call("set_alarm", at="+2m", note="Bang."), "another length"),
        ("The climb would take an hour.", "take an hour", wait("1h"), "only supposes"),
        ("Ada takes 3 Sanity damage.", "takes 3", hurt("-3"), "another value"),
        ("Ada falls 4 feet.", "falls 4 feet", hurt("-4"), "another value"),
        ("Ada takes 1d6 damage.", "takes 1d6 damage", hurt("-1d6"), "never rolls"),
        ("Ada looks on. Bo takes 4 damage.", "takes 4 damage", hurt("-4"), "someone else"),
        ("“Ada takes 4 damage,” he jokes.", "takes 4 damage", hurt("-4"), "only says so"),
        ("“Ada takes 4 damage,” he jokes.", "takes 4 damage,” he jokes", hurt("-4"), "only says so"),
        ("“We sail in an hour.”", "in an hour", call("game_clock", action="advance", value="1h"), "only says so"),
        ("Ada listens.", "Ada listens", call("skill_check", skill_name="Listen"), "cannot use this tool"),
        ("Ada listens.", "Ada listens", call("whisper", to="Ada", text="Boo."), "cannot use this tool"),
    ]:
        turn = play(coc, narration, (quote, asked), words="Ada takes 4 damage, I say.")

        assert cause in causes(coc), narration
        assert (coc.sheet()["hp"], turn.of_type("dice"), turn.of_type("system")) == (12, [], [])


def test_a_number_in_a_name_is_no_amount_and_tells_namesakes_apart(coc):
    coc.commands(".npc add Wolf x2 hp=11", ".npc add 张三 hp=11", ".npc add Old Tam hp=11 hp_max=20")
    for narration, actor, change, cause in [
        ("Wolf 2 yelps.", "Wolf 2", "-2", "does not give this amount"),
        ("张三摔倒了。", "张三", "-3", "does not give this amount"),
        ("Wolf 2 would have taken 4 damage.", "Wolf 2", "-4", "only supposes"),
        ("Wolf 2 takes 4 damage.", "Wolf 1", "-4", "someone else"),
        ("The spell costs Tam 2 hit points.", "Old Tam", "+2", "the other way"),
        ("You hit the wolf for 1 damage.", "Ada", "-1", "someone else"),
        ("Ada takes 1 damage.", "Wolf 1", "-1", "someone else"),
        ("The wolf yelps as you swing, and it takes 1 damage.", "Ada", "-1", "someone else"),
        ("You deal 1 damage to the wolf.", "Ada", "-1", "someone else"),
        ("The wolf howls as you slash, dealing 1 damage.", "Ada", "-1", "someone else"),
        ("The wolf reels from your blow and takes 1 damage.", "Ada", "-1", "someone else"),
        ("The edge of your axe deals 1 damage to the wolf.", "Ada", "-1", "someone else"),
        ("Wolf 1被你砍中，受到1点伤害。", "Ada", "-1", "someone else"),
        ("Your blow lands, and the wolf loses 1 hit point.", "Ada", "-1", "someone else"),
        ("The wolf bites Bo, dealing 1 damage.", "Ada", "-1", "someone else"),
        ("Bo falls into the pit, which deals 1 damage.", "Ada", "-1", "someone else"),
        ("Ada is crushed by a beam that deals 1 damage.", "Wolf 1", "-1", "someone else"),
    ]:
        play(coc, narration, (narration, hurt(change, actor)))
        assert cause in causes(coc), narration

    wounds = [("The wolf takes 3 damage.", "Wolf 1", "-3"), ("Wolf 2 takes 2.", "Wolf 2", "-2")]
    wounds.append(("A wolf bites you for 1 damage.", "Ada", "-1"))
    play(coc, " ".join(words for words, *_ in wounds), *((words, hurt(change, of)) for words, of, change in wounds))
    assert ([one["values"]["hp"] for one in coc.get("creatures/")], coc.sheet()["hp"]) == ([8, 9, 11, 11], 11)


def test_a_wound_is_booked_though_its_sentence_names_only_another(coc):
    coc.command(".npc add 狼 hp=11")
    told = [
        ("狼扑上来咬住你的手臂，造成1点伤害。", hurt("-1")),
        ("As Bo watches, you take a further 2 damage.", hurt("-2")),
        ("你被狼抓伤，损失1点生命值。", hurt("-1")),
        ("看到狼的脸，你的HP增加1点。", hurt("+1")),
        ("Bo's first aid restores 1 hit point to you.", hurt("+1")),
        ("“One more step!” A blade falls, and Ada takes 3 damage.", hurt("-3")),
        ("Ada swings her axe, dealing 4 damage.", hurt("-4", "狼")),
        ("Bo hands you a key.", item("key", 1)),
    ]

    play(coc, " ".join(words for words, _call in told), *told)

    assert (coc.sheet()["hp"], coc.get("creatures/")[0]["values"]["hp"]) == (7, 7)
    assert coc.state()["inventory"] == [{"item": "key", "count": 1}]


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("loses Twenty-one points, then a hit point, and a shoe", [21, 1]),
        ("pays 1,200 coins and 2.5 more for 2d6+d4", [1200, 2.5]),
        ("一阵剧痛，失去两点生命、十二点理智和一点魔法，还有３枚金币", [2, 12, 1, 3]),
        ("two dozen nails and a dozen eggs", [24, 12]),
        ("someone often alone", []),
    ],
)
def test_amounts_are_read_in_digits_and_in_words(text, amounts):
    assert [amount.value for amount in find_quote(text, text).amounts()] == amounts


@pytest.mark.parametrize(
    ("text", "is_supposed"),
    [
        ("Ada ducks. The blow would have done 6 damage.", True),
        ("If she falls, Ada takes 6 damage.", True),
        ("万一踩空，她会受到6点伤害。", True),
        ("The door would not give, and Ada takes 6 damage.", False),
        ("Ada takes 6 damage and would scream if she could.", False),
        ("With all her might Ada rams it and takes 6 damage.", False),
        ("她险些被砸死但还是受到了6点伤害。", False),
        ("As if alive, the rope deals 6 damage.", False),
    ],
)
def test_an_amount_that_is_only_supposed_is_told_from_one_that_happens(text, is_supposed):
    assert find_quote(text.split(". ")[-1], text).is_supposed == is_supposed


@pytest.mark.parametrize(
    ("signs", "sign", "texts"),
    [
        (HEALTH_SIGNS, -1, "Tom takes **4** damage|it bites Tom for 4.|a blow of 4 points of fire damage|HP -4"),
        (HEALTH_SIGNS, -1, "Tom recovers his footing but suffers four|Tom受到了4点毒素伤害|生命值减少4点|+4 damage"),
        (HEALTH_SIGNS, 1, "it heals Tom for 4|the salve undoes 4 damage|Tom恢复了四点生命值|治好了4点伤害|HP +4"),
        (HEALTH_SIGNS, 0, "Tom takes 4 points of healing|Bo bandages Tom for 4 hit points|4 damage is healed"),
        (VALUE_SIGNS, -1, "it costs Tom 4 magic points|Sanity drops by a further 4|Tom消耗了4点魔法值"),
        (VALUE_SIGNS, 1, "Tom gains 4 stress|Tom regains 4 Sanity|Tom获得4点经验"),
        (VALUE_SIGNS, 0, "Tom takes 4 stress|it costs Tom 4 stress|Tom heals 4 wounds|Bo loses 4 gold to Tom"),
        (ITEM_SIGNS, -1, "Tom pays 4 coins|Tom花了4块银元"),
        (ITEM_SIGNS, 1, "Tom picks up 4 coins|Tom捡起四支火把|the clerk pays Tom 4 coins"),
        (ITEM_SIGNS, 0, "the clerk pays 4 coins|Tom wins, and the clerk loses 4 coins"),
    ],
)
def test_the_words_beside_an_amount_give_its_sign_or_none(signs, sign, texts):
    for text in texts.split("|"):
        assert [amount.sign(signs) for amount in find_quote(text, text).without("Tom").amounts()] == [sign], text


@pytest.mark.parametrize(
    ("texts", "allowed", "refused"),
    [
        ("wait 2 hours|a two-hour walk|two *long* hours|两个小时|2小时|一个时辰|a wait of 120 minutes", 120, 60),
        ("half an hour|a half-hour|半个钟头|半小时|三十分钟|两刻钟", 30, 60),
        ("一刻钟|a quarter of an hour|十五分钟", 15, 1),
        ("an hour and a half|one and a half hours|一个半小时|1.5 hours|an hour and 30 minutes|1小时30分钟", 90, 60),
        ("three quarters of an hour|forty-five minutes|三刻钟", 45, 60),
        ("a few hours|hours pass|nearly 3 hours|two or three hours|好几个小时|两三个小时|两个多小时", 180, 3),
        ("several minutes|十几分钟|十来分钟|about ten minutes|十分钟左右", 12, 600),
        ("80 agonizing minutes|one hour twenty|1h20m|一小时二十分", 80, 1),
        ("a day's march|一整天", 8 * 60, 60),
        ("three days|三天", 3 * 24 * 60, 24 * 60),
    ],
)
def test_a_span_of_time_is_read_with_its_unit(texts, allowed, refused):
    for text in texts.split("|"):
        [span] = find_quote(text, text).spans()
        assert (span.allows(allowed), span.allows(refused)) == (True, False), text


def test_words_that_say_no_length_of_time_are_no_span():
    english = "Night falls|at this hour of the day|1/2 hour|another day begins|the minutes drag on until midnight"
    chinese = "找了半天|第二天|九点二十分|十分安静|四周暗了下来|新的一天|时间一分一秒地过去|日子一天天过去"
    for text in f"{english}|{chinese}".split("|"):
        assert find_quote(text, text).spans() == [], text


def test_a_wound_is_no_healing_and_needs_its_amount_at_no_hit_points_too(coc):
    coc.command(".st con=60 siz=60", by=coc.player)
    play(coc, "Ada受到4点魔法伤害。", ("受到4点魔法伤害", hurt("-4")))
    play(coc, "Ada takes 4 damage.", ("takes 4 damage", hurt("+4")), ("takes 4 damage", total(4)))
    assert coc.sheet()["hp"] == 4

    wound(coc)
    play(coc, "Ada lies still.", ("lies still", hurt("-20")))
    assert (coc.sheet()["hp"], coc.sheet()["dead"]) == (0, False)


def test_a_wound_that_the_rules_soften_is_booked(table):
    table.command(".skill enable dnd5e")
    table.command(".st hp=10 temp_hp=6", by=table.player)
    told = ("Ada loses 4 hit points", hurt("-4")), ("Ada takes 20 fire damage", hurt("-20 fire"))

    for words, asked in told:
        play(table, words, (words, asked))
        assert "Error" not in causes(table)

    assert table.sheet()["hp"] == 0


def test_a_total_a_second_wound_and_a_blow_past_zero_are_booked_and_the_same_words_only_once(coc):
    narration = "Ada is down to 7 hit points. She takes two damage. Bo takes 20 damage."
    twice = [
        ("takes two damage", hurt("-2")),
        ("She takes two", call("adjust_variable", var_id="hp", of="Ada", delta=-2)),
    ]

    play(coc, narration, ("down to 7", total(7)), *twice, ("Bo takes 20 damage", hurt("-20", "Bo")))

    assert (coc.sheet()["hp"], coc.sheet(coc.bo)["hp"]) == (5, 0)


@pytest.mark.parametrize("owner", ["ruling", ".hp -4", ".st hp-4", ".st hp=8", "meanwhile"])
def test_a_value_that_has_been_changed_since_the_last_narration_is_closed_for_one_turn(coc, owner):
    if owner == "ruling":
        coc.model.rules(ruling(hurt("-4")))
    elif owner == ".hp -4":
        coc.player.says(owner)
    elif owner != "meanwhile":
        coc.command(owner, by=coc.player)

    turn = wound(coc, meanwhile=(lambda: coc.command(".st hp-4", by=coc.player)) if owner == "meanwhile" else None)

    assert coc.sheet()["hp"] == 8
    assert not any(frame.get("take_back") for frame in turn)
    wound(coc)
    assert coc.sheet()["hp"] == 4


def test_what_a_call_behind_an_ask_will_change_is_left_to_it(coc):
    coc.command(".dice players")
    hour = call("game_clock", action="advance", value="1h")
    coc.model.rules(ruling(call("skill_check", skill_name="Listen"), hour))
    rifle = call("change_item", of="Ada", item="rifle", count=1)
    play(coc, "An hour passes. Ada finds 1 rifle.", ("An hour passes", hour), ("finds 1 rifle", rifle))
    coc.model.replies("Fog.")

    coc.command(".go")
    coc.player.read_turn()

    assert (coc.state()["clock"]["time"], coc.state()["inventory"]) == ("D1 01:00", [{"item": "rifle", "count": 1}])


def test_anothers_secret_scene_leaves_a_changed_value_closed(coc):
    coc.player.says(".hp -4")
    coc.commands(".npc add Wolf hp=11", ".st @Wolf hp-3")
    variables.set_clock(coc.keeper, "D1 01:00")
    coc.play("Fog.", words=".secret I hide.", by=coc.bo)

    told = [("Ada takes 4 damage", hurt("-4")), ("Wolf takes 3", hurt("-3", "Wolf")), ("An hour passes", wait("1h"))]
    play(coc, ". ".join(words for words, _call in told), *told)

    assert (coc.sheet()["hp"], coc.get("creatures/")[0]["values"]["hp"]) == (8, 8)
    assert coc.state()["clock"]["time"] == "D1 01:00"


def test_a_value_that_is_changed_during_a_turn_that_does_not_tell_of_it_is_closed_for_the_next(coc):
    coc.play("Fog.", meanwhile=lambda: coc.command(".st hp-4", by=coc.player))

    wound(coc)

    assert coc.sheet()["hp"] == 8


def test_the_record_reads_what_the_last_turn_booked(coc):
    wound(coc)
    coc.play("Fog.")

    assert ["12 → 8" in request.text for request in coc.model.asked["record"]] == [False, True]


def test_the_record_reads_none_of_a_scripts_own_bookkeeping(coc):
    coc.model.rules(ruling(call("skill_check", skill_name="Law"), hurt("-1")))

    coc.play("Fog.")

    assert "rules_notes" not in coc.model.asked["record"][0].text


def test_the_clock_moves_once_and_hooks_hear_of_it(table):
    table.install('on("clock_advanced", ({minutes}) => narrate(`${minutes} went by.`))')
    table.command(".referee on")
    hour = call("game_clock", action="advance", value="1h")

    assert "60 went by." in play(table, "An hour passes.", ("An hour passes", hour)).reply
    table.model.rules(ruling(hour))
    play(table, "An hour passes.", ("An hour passes", hour))

    assert table.state()["clock"]["time"] == "D1 02:00"


def test_an_update_block_owns_the_whole_tree_and_a_hook_owns_nothing(table):
    table.install('on("turn_start", () => incvar("mood"))')
    table.commands(".var set gold 10", ".var set gems 1", ".referee on")
    table.define("mood")
    table.play("Fog.")
    quoted = [
        ("Fog", call("adjust_stat", path="gems", delta=1)),
        ("Fog", call("adjust_variable", var_id="mood", delta=5)),
    ]

    play(table, update("_.add('gold', -3)"), *quoted)

    assert (table.tree, table.values["mood"]) == ({"gold": 7, "gems": 1}, 7)


def test_later_hooks_do_not_see_what_a_refused_call_wrote(coc):
    coc.install('on("reply_ready", () => narrate(`Seen: ${getvar("hp", {of: "Ada"})}`))')

    assert "Seen: 12" in play(coc, "The beam grazes Ada.", ("grazes Ada", hurt("-4"))).reply


def test_what_a_hook_takes_out_of_the_reply_reaches_nobody_by_the_record(coc):
    coc.install('on("reply_ready", () => rewriteReply("Fog."))')
    coc.define("rumour", "text")
    rumour = call("set_variable", var_id="rumour", value="The verger bites.")

    play(coc, "The verger bites for 4 damage.", ("The verger bites", rumour), ("verger bites for 4", hurt("-4")))

    assert (coc.sheet()["hp"], coc.values["rumour"]) == (8, "")
    assert "verger" not in json.dumps(coc.player.seen) + coc.all_for(coc.player)


def test_a_line_gives_away_neither_a_hidden_value_nor_a_secret_scene(coc):
    coc.define("taint", per="character", visibility="keeper")
    taint = call("adjust_variable", var_id="taint", of="Bo", delta=2)
    quoted = ("Bo takes 4 damage from your poison", hurt("-4", "Bo")), ("gains 2 taint", taint)

    play(coc, "Bo takes 4 damage from your poison, and gains 2 taint.", *quoted, words=".secret I poison him.")

    assert "9 → 5" in coc.all_for(coc.bo)
    assert "taint 0 → 2" in " ".join(coc.story())
    assert "poison" not in coc.all_for(coc.bo)
    assert "taint" not in coc.all_for(coc.bo)


def test_a_roll_that_nobody_made_is_a_warning_with_retry_for_keepers(coc):
    coc.model.rules(ruling(call("roll_dice", expression="1d1+30")))
    coc.model.records(record(invented=["Ada rolls 12", "Bo rolls 31", "Cy rolls 7"]))

    coc.play("Ada rolls 12, a success. Bo rolls 31.")

    [notice] = [frame for frame in coc.frames() if frame.get("retry")]
    assert coc.warnings == notice["text"]
    assert "Ada rolls 12" in notice["text"]
    assert notice["to"] == []


@pytest.mark.parametrize("move", [Fail(), "Hmm.", Hold()], ids=["fails", "unreadable", "slow"])
def test_a_turn_is_kept_without_a_record_that_goes_wrong(coc, monkeypatch, move):
    monkeypatch.setattr(record_step, "SECONDS", 0.2)
    monkeypatch.setattr(record_step, "SHARE_OF_TIMEOUT", 0)
    coc.model.records(move, move)

    assert coc.play("Fog.").reply == "Fog."
    assert coc.last_turn["status"] == "done"
    assert "without its record" in coc.warnings


def test_a_loss_that_leads_to_the_total_that_is_told_is_booked(coc):
    play(coc, "Ada is down to 7 hit points.", ("down to 7", hurt("-5")))

    assert coc.sheet()["hp"] == 7


def test_an_unreadable_record_is_asked_for_once_more(coc):
    coc.model.records("Hmm.")

    wound(coc)

    assert (coc.sheet()["hp"], coc.warnings) == (8, "")


def test_the_record_reads_which_creatures_wound_was_booked(coc):
    coc.command(".npc add Wolf x2 hp=11")
    coc.model.rules(ruling(call("adjust_variable", var_id="hp", of="Wolf 2", delta=-4)))

    coc.play("Fog.")

    [line] = [line for line in coc.model.asked["record"][0].text.splitlines() if "11 → 7" in line]
    assert line.startswith("Wolf 2: ")


def test_a_creatures_wound_is_booked_for_keepers_alone(coc):
    coc.command(".npc add Wolf hp=11")
    wounded = call("adjust_variable", var_id="hp", of="Wolf", delta=-4)

    turn = play(coc, "Ada strikes, and the wolf takes 4 damage.", ("wolf takes 4 damage", wounded))

    assert (coc.get("creatures/")[0]["values"]["hp"], turn.of_type("system")) == (7, [])
    assert "11 → 7" in coc.story()[-1]
    coc.command(".takeback")
    assert "Wolf" not in " ".join(coc.story(coc.player))
