"""A whole refereed turn in each provider's wire format."""

import json

import pytest

from loreweaver.environment import LanguageModel
from rooms.llm.providers import openai
from tests.support.model_server import Fail, call, record, ruling

pytestmark = pytest.mark.filterwarnings("ignore:Sampling parameters")


@pytest.mark.parametrize("takes_schema", [True, False])
@pytest.mark.parametrize(
    ("provider", "name", "host"),
    [
        ("openai", "qwen3", None),
        ("openai", "gpt-4.1", "api.openai.com"),
        ("anthropic", "claude-haiku-4-5", None),
        ("google", "gemini-3.5-flash-lite", None),
    ],
)
def test_the_second_try_at_a_ruling_has_a_schema_that_may_be_refused(
    model_server, table, settings, monkeypatch, provider, name, host, takes_schema
):
    if host:
        monkeypatch.setitem(openai.SERVICES, "127.0.0.1", openai.SERVICES[host])
    address = model_server.endpoint(provider).base_url
    settings.LLM = LanguageModel(provider=provider, chat_model=name, base_url=address, api_key="test-key")
    # No rule skill: its tools pass Anthropic's limit on optional parameters, so no schema would be sent there.
    table.command(".referee on")
    table.define("hp", default=12)
    listen = ruling(call("roll_dice", expression="1d100"))
    table.model.rules("Hmm.", *([] if takes_schema else [Fail(400, "Bad request.")]), listen)
    table.model.records(record(("takes 4 damage", call("adjust_variable", var_id="hp", delta=-4))))

    turn = table.play("Ada takes 4 damage.")

    rulings, [narration], [recorded] = table.model.asked["ruling"], table.model.requests, table.model.asked["record"]
    assert (len(turn.of_type("dice")), turn.draft) == (1, "Ada takes 4 damage.")
    assert (table.values["hp"], table.warnings) == (8, "")
    assert [number for number, request in enumerate(rulings) if "anyOf" in json.dumps(request.body)] == [1]
    assert [request.tools for request in (*rulings, recorded)] == [[]] * (len(rulings) + 1)
    assert "whisper" in narration.tools
    assert [message.role for message in recorded.messages[-3:]] == ["user", "assistant", "user"]
