from importlib.metadata import version

import pytest
from django.core.management import CommandError, call_command

from hooks.sandbox import pool
from hooks.sandbox.pool import Unavailable
from loreweaver.cli import main
from rooms.models import ModelProfile
from tests.support.model_server import Fail, call

EXCHANGE = (call("roll_dice", expression="1d100"), "You count 73 coins.")


def test_a_sound_server_passes(db, model, capsys):
    model.replies(*EXCHANGE)
    call_command("doctor")
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(":")[0] for line in lines] == [
        f"ok   {part}" for part in ("Data folder", "Database", "Redis", "Sandbox", "Model")
    ]
    assert "calls tools and reads their results" in lines[-1]


def test_a_model_that_ignores_its_tools_does_not_pass(db, model, capsys):
    model.replies("You count 12 coins.")

    with pytest.raises(CommandError, match="Problems found: 1"):
        call_command("doctor")

    assert "FAIL Model: scripted answers. It did not call a tool" in capsys.readouterr().out


@pytest.mark.usefixtures("model_server")
def test_each_fault_is_named(db, model, capsys, monkeypatch):
    def take():
        raise Unavailable("no worker could start")

    monkeypatch.setattr(pool.shared, "take", take)
    ModelProfile.objects.create(name="Local", chat_model="small", base_url=model.url, api_key="a-secret-key")
    model.replies(*EXCHANGE, Fail(401, "Bad key a-secret-key"))

    with pytest.raises(CommandError, match="Problems found: 2"):
        call_command("doctor")

    shown = capsys.readouterr().out
    assert ("FAIL Sandbox" in shown, "FAIL Model (Local)" in shown, "a-secret-key" in shown) == (True, True, False)


def test_the_program_gives_its_own_version(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["loreweaver", "--version"])
    main()
    assert capsys.readouterr().out.strip() == version("loreweaver")
