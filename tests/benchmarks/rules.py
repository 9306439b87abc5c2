"""What scripts' commands and sidebars cost, and what a rule system adds to the prompt."""

import asyncio

from hooks.api.trace import Trace
from hooks.base.text import estimate_tokens
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import PendingTurn
from rooms.keeper.tools.registry import tool_arguments
from rooms.models import RoomState
from rooms.store.kept import read_room
from rooms.turn.claim import claim_turn
from rooms.turn.sidebars import draw_alone, read_if_due
from tests.benchmarks.harness import (
    EVENTS,
    HOOKS,
    PROSE,
    SHEET,
    database,
    medians,
    model_apart,
    serving,
    show_ratio,
    tree_of,
)
from tests.support.model_server import ModelServer, Reply
from tests.support.processes import ServerProcess
from tests.support.sites import same_site
from tests.support.table import Table, make_keeper

COMMAND = """
defineCommand("wade", { help: "Wade in." }, async ({ player }) => {
  narrate(`${player.name} wades ${incvar("steps", (await roll("1d6")).total)} steps.`);
});
"""
RENDER = """
defineVariable("coins", { kind: "number", default: 10, per: "character" });
on("render", ({ player }) => {
  emitUI({ kind: "stat", label: "Purse", value: getvar("coins", { of: player }) }, { panel: "sidebar", id: "purse" });
  emitUI({ kind: "meter", label: "Tide", value: getvar("place0.thing3"), min: 0, max: 9 }, { panel: "sidebar" });
});
"""


def measure_command(keeper):
    with model_apart(lambda request: Reply([PROSE] * 4)) as model, ServerProcess(**same_site(model)) as server:
        ruled, hooked = tables = [Table(server.url, model, keeper) for _ in range(2)]
        for table in tables:
            table.install(HOOKS + COMMAND, tree=tree_of(500))
        times = medians(lambda: ruled.player.says(".wade"), hooked.player.says, rounds=100, pause=0.03)
        assert (ruled.tree["steps"] >= 100, ruled.warnings) == (True, "")
        show_ratio("A command's turn against a hooked turn with an instant model", "at most 1 ×", *times)
        for table in tables:
            table.close()


def measure_render(keeper):
    """Both sides are the work in the sandbox, with the checks of what it gives back."""
    table = Table("", None, keeper)
    seats = [table.seated(table.invite(f"Player {number}")) for number in range(6)]
    table.install(HOOKS + RENDER, tree=tree_of(500))
    table.command(".secret I wait.", by=seats[0])
    turn, (snapshot, _hooks, _due) = claim_turn(table.room.pk), read_room(table.room.pk, read_if_due)

    async def run_hooks():
        async with TurnContext(PendingTurn(turn.snapshot, Trace()), tool_arguments(turn.snapshot)) as stage:
            for event in EVENTS:
                await stage.fire(event)

    async def render():
        drawn = await draw_alone(PendingTurn(snapshot, Trace()))
        assert [len(regions) for regions in drawn.seats.values()] == [2] * 6

    with asyncio.Runner() as loop:
        times = medians(lambda: loop.run(render()), lambda: loop.run(run_hooks()), rounds=100, pause=0.03)
    show_ratio("Rendering for six seats against a turn's hooks", "at most 2 ×", *times)
    table.room.delete()


def measure_sheets(keeper):
    """Each investigator has rolled characteristics and 14 trained skills."""
    with ModelServer() as model, serving(model) as server:
        for locale in ("en", "zh"):
            table = Table(server.url, model, keeper)
            table.api.patch(f"{table.path}/", {"locale": locale})
            players = [table.player, *map(table.join, ("Bo", "Cy", "Di"))]
            table.command(".skill enable coc7")
            for player in players:
                table.command(f".st {SHEET}", by=player)
            table.play()
            sheets = table.prompt.split("## Character sheets")[1].split("\n\n")[0]
            assert len(RoomState.objects.get(pk=table.room.pk).sheets) == 4
            print(f"  Four coc7 sheets in the prompt, in {locale}: {estimate_tokens(sheets)} tokens (target: 1,500)")
            table.close()


def main():
    print("Rules as hooks.")
    with database():
        keeper = make_keeper()
        measure_command(keeper)
        measure_render(keeper)
        measure_sheets(keeper)


if __name__ == "__main__":
    main()
