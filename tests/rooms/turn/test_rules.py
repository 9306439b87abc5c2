"""Scripts' commands, tools and sidebars, at a real table."""

import pytest

from hooks.sandbox import pool
from rooms.commands.catalogue import COMMANDS
from rooms.game.commands import RESERVED_COMMANDS
from rooms.turn.runner import runner
from tests.support.model_server import Hold, call
from tests.support.table import wait_until

SHOP = """
defineVariable("coins", { kind: "number", minimum: 0, default: 10, per: "character", writers: "hooks" });
defineCommand("buy", { help: "Buy a rope." }, async ({ player }) => {
  const { total } = await roll("3d1", { label: "Price" });
  decvar("coins", total, { of: player });
  narrate(`${player.name} pays ${total}.`);
});
const parameters = { type: "object", properties: { sum: { type: "integer" } } };
defineTool("fine", { description: "Fine a player.", parameters },
  ({ arguments: { sum }, player }) => `${decvar("coins", sum, { of: player })} left, at tide ${getvar("tide")}`);
on("render", ({ player }) => {
  emitUI({ kind: "stat", label: "Purse", value: getvar("coins", { of: player }) }, { panel: "sidebar", id: "purse" });
});
"""
MISCHIEF = ['throw Error("boom")', "while (true) {}", "const all = []; while (true) all.push(new Array(1e6).fill(1))"]


def wait_for_purse(player, coins):
    sidebar = [{"id": "purse", "blocks": [{"kind": "stat", "label": "Purse", "value": coins}]}]
    if player.seen.state["sidebar"] != sidebar:
        player.read_until(type="state", sidebar=sidebar)


def test_only_names_of_built_in_commands_are_reserved():
    assert {command.name for command in COMMANDS} >= RESERVED_COMMANDS - {"x"}


def test_a_command_is_a_turn_without_the_model(table):
    table.install(SHOP)
    ada, bo = table.player, table.join("Bo")

    own, others = ada.says(".buy"), bo.read_turn()

    assert (own.lines, others.lines, table.model.requests) == ([".buy", "Ada pays 3."], ["Ada pays 3."], [])
    assert others.of_type("dice")[0]["total"] == 3
    table.play()
    assert "Ada pays 3." in table.prompt


def test_render_follows_a_turn_an_undo_an_edit_and_a_new_seat(table):
    table.install(SHOP)
    ada = table.player

    ada.says(".buy")
    wait_for_purse(ada, 7)
    wait_for_purse(table.join("Bo"), 10)
    table.command(".undo")
    wait_for_purse(ada, 10)
    table.command(".st @Ada coins=2")
    wait_for_purse(ada, 2)


def test_in_a_round_a_command_plays_at_once_and_is_not_an_action(table):
    table.install(SHOP)
    table.command(".pace round")

    assert table.player.says(".buy").state["round"] == {"declared": [], "waiting": ["Ada"]}


def test_a_tool_sees_the_keepers_writes_and_only_scripts_write_its_variable(table):
    table.install(SHOP)

    table.play(
        call("set_stat", path="tide", value="4"),
        call("fine", sum=2),
        call("fine", sum=1, why="rude"),
        call("set_variable", var_id="coins", value="99", of="Ada"),
        "Fog.",
    )

    _set, fined, misspelt, forbidden = table.model.requests[-1].results
    assert (fined, "why" in misspelt, "rules" in forbidden) == ("8 left, at tide 4", True, True)


@pytest.mark.parametrize("mischief", MISCHIEF)
def test_a_command_that_fails_changes_nothing_and_only_its_sender_is_told(table, mischief):
    table.install(
        f'defineCommand("jinx", {{help: "X."}}, async () => {{ setvar("n", 1); await roll("1d6"); {mischief} }})'
    )
    bo = table.join("Bo")

    own = table.player.says(".jinx")

    assert (own.of_type("dice"), table.tree) == ([], {})
    assert "did not work" in own.of_type("system")[0]["text"]
    assert bo.read_turn().of_type("system") == []


def test_a_tool_that_fails_gives_the_model_an_error_and_the_turn_goes_on(table):
    table.install('defineTool("x", {description: "X."}, () => { setvar("n", 1); throw Error("boom") })')

    assert table.play(call("x"), "Fog.").reply == "Fog."
    assert ("x failed" in table.model.requests[-1].results[0], table.tree) == (True, {})


def test_a_render_that_fails_leaves_no_region_and_warns_only_keepers(table):
    ada, kim = table.player, table.join("Kim", "keeper")

    table.install('on("render", () => { emitUI({kind: "divider"}, {panel: "sidebar"}); throw Error("boom") })')

    assert "boom" in kim.read_until(type="system", level="warn")[-1]["text"]
    assert (table.play().state["sidebar"], "boom" in str(ada.seen)) == ([], False)


def test_a_region_goes_with_its_script_even_in_the_middle_of_a_turn(table):
    table.add_skill('on("reply_ready", () => emitUI({kind: "divider"}, {panel: "sidebar", id: "rule"}))')
    assert table.play().state["sidebar"] == [{"id": "rule", "blocks": [{"kind": "divider"}]}]
    table.model.replies(hold := Hold())
    table.player.types("I push.")
    hold.wait()

    table.command(".skill disable lantern")
    hold.release()

    assert table.player.read_turn().state["sidebar"] == []


def test_a_late_advance_of_the_clock_fires_its_event_or_says_that_it_cannot(table):
    table.install("""
      on("reply_ready", () => advanceClock("1h"));
      on("clock_advanced", ({ minutes }) => { narrate(`${minutes} pass.`); advanceClock("1m") });""")

    assert table.play().reply.endswith("60 pass.")
    assert "too late in the turn" in table.warnings


def test_a_render_that_fails_is_one_of_the_turns_warnings(table):
    table.install('on("render", () => missing)')
    table.join("Bo")

    table.play()

    assert [warning["event"] for warning in table.last_turn["warnings"]] == ["render"]


def test_a_script_that_does_not_load_is_not_shown_as_running(table):
    table.install("missing()")

    table.play()

    assert [script["state"] for script in table.get("scripts/")] == ["failed"]
    assert [warning["code"] for warning in table.last_turn["warnings"]] == ["load_failed"]


def test_a_turn_stays_queued_while_no_worker_is_free(table, monkeypatch):
    table.install('on("reply_ready", () => narrate("Drip."))')
    ada = table.player
    with monkeypatch.context() as full:
        full.setattr(pool.shared, "size", 0)
        ada.send(type="input", text="I wait.")
        wait_until(table.room.turns.exists)
        assert table.room.turns.get().status == "queued"

    runner.wake(table.room.pk)

    assert ada.read_turn().reply.endswith("Drip.")


def test_warnings_are_in_the_rooms_language(table):
    table.api.patch(f"{table.path}/", {"locale": "zh"}, format="json")
    table.install('on("turn_start", (e) => { e.nome; denyTool("") }); on("reply_ready", () => missing)')

    table.play()

    assert [word in table.warnings for word in ("没有字段“nome”", "被丢弃", "效果作废")] == [True] * 3
