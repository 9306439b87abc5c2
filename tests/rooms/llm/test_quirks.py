"""What single servers refuse, ignore or cut."""

from contextlib import suppress

import pytest

from rooms.llm.narrator import Prompt, PromptCut
from rooms.llm.providers import failures
from rooms.llm.quirks import fitted, quirks_of
from tests.rooms.llm.conftest import on
from tests.support.model_server import Fail, Raw, Reply, call

# About 20,000 tokens by the estimate.
LONG = Prompt("Fog lies. " * 6_000, [], "I wait.")


def test_a_count_that_a_longer_prompt_does_not_raise_is_a_cut(keeper):
    message = keeper.fails(Reply("Eh?", input_tokens=3_700), Reply("E", input_tokens=4_096), prompt=LONG)

    assert "OLLAMA_CONTEXT_LENGTH" in message
    assert (fitted(keeper.endpoint()).context_tokens, len(keeper.billed)) == (4_096, 2)


def test_a_count_of_just_a_usual_context_size_is_doubted_sooner(keeper):
    prompt = Prompt("Fog lies. " * 1_900, [], "I wait.")

    assert "4096 tokens" in keeper.fails(*[Reply("Eh?", input_tokens=4_096)] * 2, prompt=prompt)


@pytest.mark.parametrize(("counts", "context"), [((3_400, 3_950, 3_900, 4_050), 4_050), ((3_400, 4_000, 4_700), None)])
def test_a_count_that_stands_still_while_the_story_grows_is_a_cut(keeper, server, counts, context):
    server.replies(*(Reply("Yes.", input_tokens=count) for count in counts))

    with suppress(PromptCut):
        for sentences in (1_400, 1_650, 1_950):
            keeper.plays(prompt=Prompt("Fog lies. " * sentences, [], "I wait."))

    assert (quirks_of(keeper.endpoint()).context_tokens, len(server.requests)) == (context, len(counts))


@pytest.mark.parametrize("again", [Reply("Y", input_tokens=22_000), Fail(400, "It exceeds the context size.")])
def test_a_low_count_of_a_whole_prompt_is_checked_once(keeper, server, again):
    keeper.plays(Reply("Yes.", input_tokens=3_000), again, prompt=LONG)
    keeper.plays(Reply("Yes.", input_tokens=2_000), prompt=LONG)

    assert (fitted(keeper.endpoint()), len(server.requests), "".join(keeper.streamed)) == (
        keeper.endpoint(),
        3,
        "Yes.Yes.",
    )


@pytest.mark.parametrize("usage", [{"input_tokens": 0}, {"input_tokens": 3_000, "cached_tokens": 2_000}, {}])
def test_no_count_or_one_that_owes_to_a_cache_is_no_cut(keeper, server, usage):
    keeper.plays(Reply("Yes.", **usage), prompt=LONG)

    assert len(server.requests) == 1


FROM_OLLAMA = Raw(
    [
        {"system_fingerprint": "fp_ollama", "choices": [{"index": 0, "delta": {"content": "Yes."}}]},
        "data: [DONE]\n\n",
    ]
)
LOADED = {"models": [{"name": "other", "context_length": 9}, {"name": "scripted:latest", "context_length": 4_096}]}


def test_ollama_is_asked_for_its_context_so_that_a_mild_cut_is_found(keeper, server):
    server.pages["/api/ps"] = LOADED

    assert "4096 tokens" in keeper.fails(FROM_OLLAMA, prompt=Prompt("Fog lies. " * 1_300, [], "I wait."))


@pytest.mark.parametrize(("page", "context"), [(LOADED, 4_096), ({"models": [{"name": "scripted"}]}, None), ("", None)])
def test_a_short_prompt_is_answered_and_the_keeper_told_once_of_ollamas_context(keeper, server, page, context):
    server.pages["/api/ps"] = page
    answers = keeper.plays(FROM_OLLAMA) + keeper.plays(FROM_OLLAMA)

    assert [(answer.text, len(answer.warnings)) for answer in answers] == [("Yes.", bool(context)), ("Yes.", 0)]
    assert quirks_of(keeper.endpoint()).context_tokens == context


def test_ollama_finds_no_query_in_a_prompt_that_it_has_cut(keeper):
    assert "4096 tokens" in keeper.fails(Fail(500, "no user query found in messages"))


def test_a_server_that_ignores_the_ban_on_tools_is_asked_without_them(keeper, server):
    answers = keeper.plays(*[call("roll_dice")] * 3, "Enough.")

    assert (answers[-1].text, [bool(request.tools) for request in server.requests]) == ("Enough.", [True] * 3 + [False])


def test_a_model_that_cannot_think_is_asked_to_only_once(keeper, server):
    keeper.plays(Fail(400, '"gemma3" does not support thinking'), "Yes.", reasoning_effort="low")
    keeper.plays("Yes.", reasoning_effort="low")

    assert ["reasoning_effort" in request.body for request in server.requests] == [True, False, False]


@on("anthropic")
def test_anthropic_gets_no_blank_text_back(keeper, server):
    keeper.plays(Reply("\n\n", [call("roll_dice")]), "Yes.")

    assert [block["type"] for block in server.requests[1].body["messages"][1]["content"]] == ["tool_use"]


@on("anthropic")
def test_anthropic_gets_no_temperature_above_one(keeper, server):
    keeper.plays("Yes.", model="claude-haiku-4-5", temperature=1.4)

    assert (server.requests[0].body["temperature"], server.requests[0].headers["anthropic-version"]) == (
        1,
        "2023-06-01",
    )


@on("anthropic")
@pytest.mark.parametrize("limit", [None, 800, 1_024, 1_025, 4_000, 16_384])
def test_anthropics_thinking_budget_is_under_the_output_limit(keeper, server, limit):
    keeper.plays("Yes.", model="claude-haiku-4-5", reasoning_effort="high", max_output_tokens=limit)

    body = server.requests[0].body
    assert body.get("thinking", {}).get("budget_tokens", 0) < body["max_tokens"]


@on("openai")
def test_a_request_larger_than_a_minutes_allowance_is_not_tried_again(keeper, server):
    message = keeper.fails(Fail(429, "Request too large for gpt-6 on tokens per min (TPM): Limit 30000."))

    assert ("Lower the prompt budget" in message, len(server.requests)) == (True, 1)


def test_a_model_that_is_loading_gets_as_long_as_the_timeout(keeper, server, monkeypatch):
    monkeypatch.setattr(failures, "LOADING_WAIT", 0)
    [answer] = keeper.plays(*[Fail(503, "Loading model")] * 6, "Ready.")

    assert answer.text == "Ready."
