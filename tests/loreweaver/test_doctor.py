import pytest
from django.core.management import CommandError, call_command

from hooks.sandbox import pool
from hooks.sandbox.workers import Unavailable
from rooms.models import ModelProfile
from tests.support.model_server import Fail


def test_a_sound_server_passes(db, model, capsys):
    call_command("doctor")
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(":")[0] for line in lines] == [
        f"ok   {part}" for part in ("Data folder", "Database", "Redis", "Sandbox", "Model")
    ]
    assert len(model.requests) == 1


def test_each_fault_is_named(db, model, capsys, monkeypatch):
    def take():
        raise Unavailable("no worker could start")

    monkeypatch.setattr(pool.shared, "take", take)
    ModelProfile.objects.create(name="Local", chat_model="small", base_url=model.url, api_key="a-secret-key")
    model.replies("Well met.", Fail(401, "Bad key a-secret-key"))

    with pytest.raises(CommandError, match="Problems found: 2"):
        call_command("doctor")

    shown = capsys.readouterr().out
    assert ("FAIL Sandbox" in shown, "FAIL Model (Local)" in shown, "a-secret-key" in shown) == (True, True, False)
