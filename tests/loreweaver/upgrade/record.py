"""Made the files beside it, which never change. It runs only on release 0.1.0.

Copy this folder into a checkout of that release, and run `pytest tests/loreweaver/upgrade/record.py` there.

    data.zip     its data folder, as a server that was killed in the middle of a turn left it
    backup.zip   a backup of the same moment
    seen.zip     what that release showed of the rooms, and what each of its own undos then gave
"""

import json
import sqlite3
import zipfile
from pathlib import Path

from django.core.management import call_command
from rest_framework.authtoken.models import Token

from tests.loreweaver.upgrade.looking import joining, look_at, world_of
from tests.support.cards import as_png, card, entry
from tests.support.model_server import Fail, Hold, call
from tests.support.table import Table, upload, wait_until

HERE = Path(__file__).parent
SKILL = """
on("turn_start", ({ user_message }) => {
  incvar("watches");
  if (user_message.includes("stumble")) throw Error("A loose plank.");
});
on("tool_use", ({ tool }) => { if (tool === "game_clock" && getvar("watches") === 2) denyTool("Not yet."); });
on("reply_ready", () => {
  emitUI({ kind: "stat", label: "Watch", value: getvar("watches") }, { panel: "sidebar", id: "watch" });
  emitUI({ kind: "choices", options: [{ id: "row", label: "Row", input: "I row." }] });
  log("drawn");
});
"""
CARD_SCRIPT = """
on("dice_rolled", ({ rolls }) => emitUI({ kind: "text", text: `Thrown: ${rolls.length}` }, { panel: "sidebar" }));
on("turn_start", () => inject("The tide is " + getvar("town.tide") + "."));
"""
SCHEMA = """
import { registerMvuSchema } from 'https://cdn.example/mvu_zod.js';
const town = z.looseObject({ tide: z.number().transform((tide) => _.clamp(tide, 0, 9)) });
$(() => registerMvuSchema(z.looseObject({ town, lamps: z.number().prefault(3) })));
"""
TREE = {
    "town": {"tide": 1, "bell": ["whole", "The chapel's bell"], "traitor": "marker-traitor"},
    "crew": [{"name": "Wren", "role": "mate"}, {"name": "Oak", "role": "marker-spy"}],
    "{{user}}": {"hp": 10, "curse": "marker-curse"},
    "plot": "marker-plot",
}


def update(*commands):
    return f"<UpdateVariable>{' '.join(commands)}</UpdateVariable>"


def world_card():
    regex = {"scriptName": "Gulls", "findRegex": "/gull/g", "replaceString": "tern", "placement": [2]}
    extensions = {
        "loreweaver_hooks": [CARD_SCRIPT],
        "regex_scripts": [regex | {"markdownOnly": True}],
        "tavern_helper": {"scripts": [{"type": "script", "enabled": True, "name": "Schema", "content": SCHEMA}]},
    }
    lore = entry(
        "Tide", "<% setvar('town.told', true) %>The tide stands at <%= getvar('town.tide') %>. " + "Salt. " * 60
    )
    greetings = {"first_mes": "Rain.", "alternate_greetings": ["Fog meets {{user}}. " + "The quay is wet. " * 20]}
    return upload("world.png", as_png(card(lore, tree=TREE, extensions=extensions, **greetings)))


def says(table, player, words, *moves):
    table.model.replies(*moves)
    player.send(type="input", text=words)
    number = player.read_until(type="narrative", text=words)[-1]["turn"]
    player.read_until(type="turn_status", status="idle", turn=number)


def holds(table, player, words):
    table.model.replies(hold := Hold())
    player.send(type="input", text=words)
    hold.wait()


def play_the_harbour(table):
    table.command(".import world.png world", world_card())
    table.post("openings/", number=2)
    table.define("watches")
    table.define("dread", visibility="keeper", maximum=5)
    table.add_skill(SKILL)
    for prefix, shown in [("*", True), *((path, False) for path in ("plot", "town.traitor", "crew.1.role"))]:
        table.post("exposure/", prefix=prefix, shown=shown)
    table.post("exposure/", prefix="{{user}}.curse", shown=False)
    ada, bo, cy, twin, impostor = map(table.join, ["Ada", "Bo", "Cy", "ada", "Keeper"])
    kit = table.join("Kit", "keeper")
    table.command(".import mara.png", upload("mara.png", as_png(card(name="Mara", description="A diver."))), by=bo)

    says(table, ada, "I knock.", call("game_clock", action="set", value="D1 09:00"), "A gull cries.")
    says(table, cy, "I shout.", Fail(400, "marker-cause"))
    bo.types(".r 2d6 for luck")
    moves = [call("roll_dice", expression="1d6"), call("game_clock", action="advance", value="1h")]
    says(table, bo, "I dive.", moves, "Cold." + update("_.add('town.tide', 2);", "_.set('town.bell', 'cracked');"))
    says(table, cy, "I leave.", call("pin_fact", fact="Cy has left."), "Bye." + update("_.remove('crew', 0);"))
    table.api.delete(f"{table.path}/seats/{cy.seat['id']}/")
    table.post("exposure/", prefix="crew.0.role", shown=False)
    says(table, twin, "I stumble.", call("adjust_variable", var_id="dread", delta=9), "Ouch.")
    says(table, ada, "I guess.", call("skill_check", skill_name="Luck", target=50), "Wrong.")
    table.command(".undo")
    table.post("facts/", text="The bell is bronze.")
    says(table, impostor, "I wait.", call("define_variable", var_id="coins", kind="number", default=4), "You wait.")
    holds(table, ada, "I dither.")
    table.command(".cancel")
    says(table, ada, "I row.", "Oars." + update("_.set('boat.oars', 2);", "_.insert('crew', {name: 'Fen'});"))
    says(table, bo, "I listen.", Fail(400, "marker-cause"))
    table.model.replies(call("skill_check", skill_name="Listen", target=60), "A hum.")
    table.command(".retry")
    wait_until(lambda: table.get("turns/")["results"][0]["status"] == "done" and table.get("summary/")["through"])
    says(table, ada, "I look up.", Fail(400, "marker-cause"))
    says(table, ada, "I land.", call("roll_dice", expression="1d4"), "Sand." + update("_.add('Ada.hp', -3);"))
    ada.types(".r 1d20 to climb")
    return {"Ada": ada, "Kit": kit}


def play_in_chinese(table):
    table.api.patch(f"{table.path}/", {"name": "雾港", "locale": "zh"})
    tree = {"stat_data": {"灯塔": {"油": 5, "守望": ["老陈", "看灯的人"]}, "秘密": "marker-秘密"}}
    table.install(name="雾港", first_mes="{{user}}来到码头。", tree=tree)
    table.post("exposure/", prefix="灯塔", shown=True)
    lin, keeper = table.join("小林"), table.join("守秘人", "keeper")
    says(table, lin, "我点灯。", "灯亮了。" + update("_.set('灯塔.油', 4);", "_.set('灯塔.守望', '阿梅');"))
    says(table, lin, "我喊。", Fail(400, "marker-cause"))
    holds(table, lin, "我等。")
    lin.types("。r 1d100 侦查")
    lin.types("我上楼。")
    return {"小林": lin, "守秘人": keeper}


def seen_of(table, players):
    keys = {name: player.seat["key"] for name, player in players.items()}
    joins = {name: joining(table.url, key) for name, key in keys.items()}
    return look_at(table.get) | {"id": table.room.pk, "keys": keys, "joins": joins}


def save_data_folder(folder, copy):
    with sqlite3.connect(folder / "loreweaver.sqlite3") as database:
        database.execute("VACUUM INTO ?", [str(copy)])
    with zipfile.ZipFile(HERE / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(copy, "loreweaver.sqlite3")
        for path in folder.glob("uploads/*/*"):
            archive.write(path, path.relative_to(folder))


def test_record(table, settings, monkeypatch, tmp_path):
    # A short story then has what a long one has: a summary, and early traces and passing frames that were pruned.
    settings.TRACES_KEPT = 10
    monkeypatch.setattr("rooms.turn.records.PASSING_EVENTS_KEPT", 30)
    monkeypatch.setattr("rooms.memory.summaries.FOLD_AT", 6)
    monkeypatch.setattr("rooms.memory.summaries.KEEP", 3)
    players = play_the_harbour(table)
    seen = {"token": Token.objects.get().key, "harbour": seen_of(table, players)}
    seen["harbour"]["live"] = players["Ada"].seen
    chinese = Table(table.url, table.model, table.account)
    seen["chinese"] = seen_of(chinese, play_in_chinese(chinese))
    save_data_folder(settings.DATA_DIR, tmp_path / "copy")
    call_command("backup", HERE / "backup.zip")

    seen["harbour"]["undone"] = []
    while table.try_command(".undo").status_code == 200:
        seen["harbour"]["undone"].append(world_of(table.get))
    with zipfile.ZipFile(HERE / "seen.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("seen.json", json.dumps(seen, ensure_ascii=False))
    chinese.close()
