"""One JSON answer: its examples, its cap, its temperature, and a schema that may be refused."""

import json

import pytest

from rooms.llm.narrator import Exchange, JsonRequest, ModelNarrator, NarratorFailure, Prompt
from tests.rooms.llm.conftest import SERVICES, every_format, on
from tests.rooms.llm.test_settings import value_at
from tests.support.model_server import Fail, Reply

pytestmark = pytest.mark.filterwarnings("ignore:Sampling parameters")

ROLL = {"type": "object", "properties": {"skill": {"type": "string"}}, "required": ["skill"]}
SCHEMA = {"type": "object", "properties": {"dice_wanted": {"anyOf": [ROLL, {"type": "null"}]}}}
PROMPT = Prompt("Answer in JSON.", [Exchange("I wave.", '{"a": 0}')], "I listen.")


def ask(keeper, *moves, schema=SCHEMA, **overrides):
    keeper.server.replies(*moves)
    narrator = ModelNarrator(keeper.endpoint(**overrides), PROMPT, (), as_json=JsonRequest(700, schema))
    return keeper.run(narrator.answer((), may_call_tools=False, on_text=lambda chunk: None)).text


def sent(server, word):
    return [word in json.dumps(request.body) for request in server.requests]


@pytest.mark.parametrize(
    ("keeper", "model", "schema", "cap", "temperature"),
    [
        ("compatible", "qwen3", "response_format.json_schema.schema", "max_tokens", "temperature"),
        ("openrouter", "openai/gpt-4.1", "response_format.json_schema.schema", "max_tokens", "temperature"),
        ("openai", "gpt-4.1", "text.format.schema", "max_output_tokens", "temperature"),
        ("anthropic", "claude-haiku-4-5", "output_config.format.schema", "max_tokens", "temperature"),
        (
            "google",
            "gemini-3.5-flash-lite",
            *(f"generationConfig.{key}" for key in ("responseJsonSchema", "maxOutputTokens", "temperature")),
        ),
    ],
    indirect=["keeper"],
)
def test_the_request_holds_the_examples_the_schema_and_the_cap(keeper, server, model, schema, cap, temperature):
    assert ask(keeper, '{"a": 1}', model=model) == '{"a": 1}'

    [request] = server.requests
    assert [message.text for message in request.messages] == ["I wave.", '{"a": 0}', "I listen."]
    assert list(value_at(request.body, schema)["properties"]) == ["dice_wanted"]
    assert (value_at(request.body, cap), value_at(request.body, temperature)) == (700, 0)


@on(*SERVICES)
def test_each_services_newest_model_answers(keeper, server):
    assert (ask(keeper, "{}"), len(server.requests)) == ("{}", 1)


@every_format
def test_a_refused_schema_is_left_out_from_then_on(keeper, server):
    assert [ask(keeper, Fail(400, "Bad request."), "{}"), ask(keeper, "{}")] == ["{}", "{}"]
    assert sent(server, "dice_wanted") == [True, False, False]


def test_a_refused_temperature_does_not_cost_the_schema(keeper, server):
    ask(keeper, Fail(400, "Only the default temperature is supported."), "{}")

    assert (sent(server, "temperature"), sent(server, "dice_wanted")) == ([True, False], [True, True])


def test_a_failure_with_another_cause_teaches_nothing(keeper, server):
    with pytest.raises(NarratorFailure):
        ask(keeper, *[Fail(400, "Bad request.")] * 3)
    ask(keeper, "{}")

    assert sent(server, "dice_wanted") == [True, False, False, True]


def test_a_profiles_own_temperature_and_lower_limit_stand(keeper, server):
    ask(keeper, "{}", schema=None, temperature=0.6, max_output_tokens=300)

    body = server.requests[0].body
    assert (body["temperature"], body["max_tokens"], "response_format" in body) == (0.6, 300, False)


def test_a_model_whose_reasoning_uses_up_the_cap_is_asked_without_it(keeper, server):
    assert ask(keeper, Reply(reasoning="Hm.", end="length"), "{}") == "{}"
    assert sent(server, "max_tokens") == [True, False]


@every_format
def test_an_empty_or_cut_answer_is_the_callers_to_judge(keeper):
    assert [ask(keeper, Reply("")), ask(keeper, Reply('{"a"', end="length"))] == ["", '{"a"']
