import io
import json
import os
import re
import shutil
import tomllib
import zipfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from hooks.base.storage import store_file
from loreweaver import backups
from loreweaver.backups import MANIFEST
from tests.support.cards import archive, as_png, card
from tests.support.model_server import Hold
from tests.support.processes import ServerProcess, run
from tests.support.sites import new_site
from tests.support.table import Player, upload, wait_until
from tests.support.visitor import web

# One for each release, made by make.py and never changed. Each holds the demo after two turns, with a seat for Kit.
# Since 0.2.0 it also holds the investigation, in which Ada has secrets from Bo and a round is half gathered.
# Since 0.3.0 it holds the campaign too, in which Cy has a note, an item and an ask. exports/ has that room alone.
RELEASED = sorted(Path(__file__).parent.glob("backups/*.zip"))
# Data folders that hold the same, made by restoring a backup with its own release. That of 0.1.0 is in upgrade/.
FOLDERS = sorted(Path(__file__).parent.glob("backups/folders/*.zip"))
SQLITE_FOLDERS = [pytest.param(folder, marks=pytest.mark.sqlite_only) for folder in FOLDERS]
EXPORTS = sorted(Path(__file__).parent.glob("backups/exports/*.zip"))
CAMPAIGN_SEATS = {"Cy": "player", "Di": "player", "Max": "keeper"}
KEYS = {"Kit": "the-key-of-the-keepers-seat", "Ada": "adas-key", "Bo": "bos-key", "Gil": "gils-key"}
KEYS |= {name: f"the-key-of-{name}" for name in CAMPAIGN_SEATS}


def contents(path):
    with zipfile.ZipFile(path) as backup:
        return {name: backup.read(name) for name in backup.namelist() if name != MANIFEST}


@pytest.mark.slow
def test_a_backup_made_during_play_is_of_one_moment_and_restores_whole(table, tmp_path, monkeypatch):
    document = card(scripts=['on("turn_start", () => incvar("turns"))'], tree={"z": "雾", "a": 1.5})
    table.command(".import a.png world", upload("a.png", as_png(document)))
    table.add_skill("// lit")
    table.play("One.")
    table.model.replies(hold := Hold())
    table.player.send(type="input", text="I push.")
    hold.wait()
    tables_in = backups.tables_in

    def end_the_turn_midway(state):
        for name, model in tables_in(state):
            if name == "tables/rooms.turn.jsonl":
                hold.release()
                table.player.read_turn()
            yield name, model

    monkeypatch.setattr(backups, "tables_in", end_the_turn_midway)
    call_command("backup", tmp_path / "first.zip")
    site = new_site(tmp_path / "data")
    assert run("restore", tmp_path / "first.zip", **site).returncode == 0
    assert run("backup", tmp_path / "second.zip", **site).returncode == 0

    assert table.tree["turns"] == 2
    assert contents(tmp_path / "first.zip") == contents(tmp_path / "second.zip")
    assert "not empty" in run("restore", tmp_path / "first.zip", **site).stderr
    with ServerProcess(**site) as server:
        ada = Player(server.url, table.player.seat)
        assert ada.on_join.lines == ["I wait.", "One.", "I push."]
        assert web().get(server.url + ada.on_join.state["portrait"]).status_code == 200
        ada.close()


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    """Gives a server on a release's backup or data folder. Tests share it, and each plays in a room of its own."""

    @cache
    def serve(backup):
        folder = tmp_path_factory.mktemp("restored")
        if backup in FOLDERS:
            site = {"data_dir": folder, "database_url": "", "redis_url": ""}
            shutil.unpack_archive(backup, folder)
        else:
            site = new_site(folder)
            assert run("restore", backup, **site).stderr == ""
        return servers.enter_context(ServerProcess(**site))

    with ExitStack() as servers:
        yield serve


def seat(server, name):
    return closing(Player(server.url, {"key": KEYS[name]}, ui=True))


def assert_replays(server, keeper, room_id):
    turns, headers = f"{server.url}/api/rooms/{room_id}/turns/", {"Authorization": f"Bearer {KEYS[keeper]}"}
    numbers = [turn["number"] for turn in web().get(turns, headers=headers).json()["results"]]
    replays = [web().post(f"{turns}{number}/replay/", json={}, headers=headers).json() for number in numbers]
    assert replays
    assert all(replay["recorded"] and not replay["differences"] for replay in replays), replays


def named(path):
    return f"{path.parent.name}/{path.stem}"


def test_a_backup_that_is_being_written_does_not_look_like_one(transactional_db, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(backups, "write_tables", lambda archive: seen.extend(tmp_path.rglob("*.*")))

    backups.write_backup(tmp_path / "night.zip")

    assert ([path.suffix for path in seen], [path.name for path in tmp_path.iterdir()]) == ([".part"], ["night.zip"])


def test_this_release_has_its_backup_and_its_export(pytestconfig):
    project = tomllib.loads(pytestconfig.inipath.read_text(encoding="utf-8"))["project"]
    assert {"0.1.0", project["version"]} <= {backup.stem for backup in RELEASED}
    assert project["version"] in {export.stem for export in EXPORTS}


@pytest.mark.parametrize("backup", RELEASED + SQLITE_FOLDERS, ids=named)
@pytest.mark.slow
def test_a_released_backup_restores_migrates_and_plays(backup, restored):
    with seat(server := restored(backup), "Kit") as kit:
        assert len(kit.on_join.lines) == 5
        assert_replays(server, "Kit", kit.on_join[0]["room_id"])
        assert kit.says("I wait for an hour.").of_type("ui")
        assert kit.types(".undo 3").of_type("retract")
    assert "Password" not in server.log


@pytest.mark.parametrize("backup", RELEASED[1:] + SQLITE_FOLDERS, ids=named)
@pytest.mark.slow
def test_a_released_backup_keeps_secrets_sheets_handouts_and_a_round(backup, restored):
    server = restored(backup)
    with seat(server, "Ada") as ada, seat(server, "Bo") as bo, seat(server, "Gil") as gil:
        markers = [set(re.findall(r"marker-(\w+)", str(one.on_join))) - {"sheet"} for one in (ada, bo, gil)]
        assert markers == [{"whisper", "secret"}, set(), {"whisper", "secret", "note"}]
        assert ["marker-sheet" in str(one.on_join) for one in (ada, bo)] == [True, False]
        picture = server.url + ada.on_join.state["handouts"][0]["pictures"][0]["url"]
        fetched = [web().get(picture, headers={"Authorization": f"Bearer {KEYS[name]}"}) for name in ("Ada", "Bo")]
        assert [answer.status_code for answer in fetched] == [200, 403]

        assert_replays(server, "Gil", gil.on_join[0]["room_id"])
        assert ada.on_join.state["round"]["declared"] == ["Bo"]
        assert ada.says("I go in.").reply
        assert gil.types(".undo 2").of_type("retract")
    with seat(server, "Ada") as ada:
        assert not re.search("marker-secret|hold the door", str(ada.on_join))


def assert_the_campaign_goes_on(cy, di, keeper):
    markers = [set(re.findall(r"marker-(\w+)", str(one.on_join))) for one in (cy, di)]
    assert markers == [{"item", "entry"}, set()]
    assert (di.on_join.state["limits"], di.on_join.state["creatures"]) == (["spiders"], [])
    assert "Wolf" in str(keeper.on_join.state["creatures"])
    assert "marker-alarm" in str(keeper.types(".at"))
    assert "What Dray did" not in str(keeper.types(".reveal"))

    [ask] = cy.on_join.state["asks"]
    assert cy.says(ask["options"][0]["input"]).of_type("dice")
    # The dice may leave her a choice, or else they are narrated.
    wait_until(lambda: keeper.types(".undo 1").of_type("retract"))


@pytest.mark.parametrize("backup", RELEASED[2:], ids=named)
@pytest.mark.slow
def test_a_released_backup_keeps_a_campaign(backup, restored):
    server = restored(backup)
    with seat(server, "Cy") as cy, seat(server, "Di") as di, seat(server, "Max") as keeper:
        assert_replays(server, "Max", keeper.on_join[0]["room_id"])
        assert_the_campaign_goes_on(cy, di, keeper)


@pytest.mark.parametrize("export", EXPORTS, ids=named)
def test_a_released_export_opens_and_plays(export, table, rehearsal):
    response = table.api.post("/api/rooms/import/", {"file": upload(export.name, export.read_bytes())})
    table.path = f"/api/rooms/{response.json()['id']}"

    assert_the_campaign_goes_on(*(table.rejoin(table.post(f"seats/{one['id']}/link/")) for one in table.get("seats/")))


@pytest.mark.slow
def test_a_backup_that_cannot_be_used_leaves_no_table_and_no_file(tmp_path):
    good, site = RELEASED[0], new_site(tmp_path / "data")
    with zipfile.ZipFile(good) as backup:
        manifest = json.loads(backup.read(MANIFEST))
    newer = manifest | {"migrations": [*manifest["migrations"], ["rooms", "9999_future"]]}
    whole = contents(good) | {MANIFEST: json.dumps(manifest)}
    damaged = archive(whole | {"uploads/cards/last": "intact"}, zipfile.ZIP_STORED).replace(b"intact", b"broken")
    bad = {
        "rooms.turn.jsonl": archive({name: data for name, data in whole.items() if "rooms.turn." not in name}),
        "not a whole Loreweaver backup: Bad CRC": damaged,
        "newer release": archive(whole | {MANIFEST: json.dumps(newer)}),
    }
    for cause, content in bad.items():
        (tmp_path / "bad.zip").write_bytes(content)
        assert cause in run("restore", tmp_path / "bad.zip", **site).stderr
    assert not list(tmp_path.glob("data/*/*"))
    assert run("restore", good, **site).returncode == 0


def test_a_restore_replaces_a_half_written_upload_and_keeps_a_skill(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    names = ["uploads/cards/a", "skills/lamp/hooks.js"]
    for name in names:
        (settings.DATA_DIR / name).parent.mkdir(parents=True)
        (settings.DATA_DIR / name).write_text("wh")

    backups.restore_files(zipfile.ZipFile(io.BytesIO(archive(dict.fromkeys([*names, "skills/../x"], "whole")))))

    assert [(settings.DATA_DIR / name).read_text() for name in names] == ["whole", "wh"]
    assert sorted(path.name for path in settings.DATA_DIR.iterdir()) == ["skills", "uploads"]


def test_a_backup_keeps_a_file_that_play_deletes_meanwhile(transactional_db, settings, tmp_path, monkeypatch):
    portrait, write_tables = settings.MEDIA_ROOT / store_file("portraits", b"replaced"), backups.write_tables
    monkeypatch.setattr(backups, "write_tables", lambda zipped: (write_tables(zipped), portrait.unlink()))
    call_command("backup", tmp_path / "a.zip")
    assert b"replaced" in contents(tmp_path / "a.zip").values()


def test_a_backup_holds_a_loose_file_and_one_whose_name_is_not_unicode(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    (tmp_path / "skills/lamp").mkdir(parents=True)
    for name in ("notes.md", os.fsdecode("lamp/地图".encode("gbk"))):
        (tmp_path / "skills" / name).write_text("kept")

    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        backups.write_files(zipped)

    assert list(contents(tmp_path / "a.zip").values()) == [b"kept", b"kept"]


def test_a_backup_overwrites_nothing_and_is_private(transactional_db, tmp_path):
    call_command("backup", tmp_path)
    [file] = tmp_path.iterdir()
    assert file.stat().st_mode & 0o077 == 0
    with pytest.raises(CommandError, match="exists already"):
        call_command("backup", file)
