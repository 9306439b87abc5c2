"""What a script gives to one player reaches no other, live or later."""

import pytest

from tests.support.cards import archive, picture
from tests.support.model_server import call
from tests.support.table import upload

SCRIPT = """
defineVariable("vice", { kind: "text", per: "character" });
async function confide() {
  const to = "Ada";
  await roll("1d6", { label: "secret-roll", to });
  narrate("secret-line", { to });
  emitUI([{ kind: "text", text: "secret-block" }, { kind: "image", asset: "map.png", caption: "secret-map" }], { to });
  emitUI({ kind: "text", text: "secret-panel" }, { panel: "sidebar", id: "panel", to });
  setvar("vice", "secret-sheet", { of: to });
}
defineCommand("confide", {}, confide);
defineTool("confide", { description: "Confides." }, confide);
on("reply_ready", ({ reply }) => reply === "Confide." && confide());
on("render", () => emitUI({ kind: "text", text: `drawn-${getvar("vice")}` }, { panel: "sidebar", id: "drawn" }));
"""
ROUTES = {"state/": 200, "transcript/": 200, "transcript.md": 200, "characters/": 403, "turns/": 403}
MARKERS = [f"secret-{kind}" for kind in ("roll", "line", "block", "map", "panel", "sheet")]


def all_that_reaches(table, player):
    routes = [player.api.get(f"{table.path}/{route}") for route in ROUTES]
    assert [response.status_code for response in routes] == list(ROUTES.values())
    return str([player.seen, table.rejoin(player.seat).on_join, [response.text for response in routes]])


@pytest.mark.parametrize(
    ("words", "moves"), [(".confide", []), ("I ask.", [call("confide"), "Fog."]), ("I ask.", ["Confide."])]
)
def test_a_private_roll_line_panel_sheet_or_picture_reaches_no_other_player(table, words, moves):
    files = {"notes.md": "# Vices\n\nEveryone has one.", "hooks.js": SCRIPT, "map.png": picture()}
    table.command(".import vices.zip world", upload("vices.zip", archive(files)))
    ada, bo = table.player, table.join("Bo")
    table.model.replies(*moves)

    bo.says(words)
    while "drawn-secret-sheet" not in str(ada.seen):
        ada.read_until(type="state")

    for other in bo, table.join("Cy"):
        assert "secret-" not in all_that_reaches(table, other)
    assert [marker for marker in MARKERS if marker not in str(ada.seen)] == []
    [url] = [block["url"] for frame in ada.seen.of_type("ui") for block in frame["blocks"] if "url" in block]
    assert [player.api.get(url).status_code for player in (ada, bo)] == [200, 403]
