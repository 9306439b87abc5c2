import pytest

from rooms.actions.profiles import try_model
from tests.support.model_server import Fail, call

ROLL = call("roll_dice", expression="1d100")


def test_the_exchange_has_a_history_a_tool_call_and_its_result(keeper, server):
    server.replies(ROLL, "You count 73 coins.")

    report = try_model(keeper.endpoint())

    assert [message.role for message in server.requests[1].messages][:3] == ["user", "assistant", "user"]
    assert server.requests[1].results == ["The total is 73."]
    assert report.is_ready
    assert "calls tools and reads their results" in report.text


@pytest.mark.parametrize(
    ("moves", "tools", "is_ready", "words"),
    [
        (["You count 12 coins."], True, False, "did not call a tool"),
        ([ROLL, "You count 12 coins."], True, True, "left out the result"),
        ([Fail(400, "gemma3 does not support tools"), "Many coins."], True, True, "cannot call tools"),
        (["Many coins."], False, True, "switched off"),
    ],
)
def test_the_report_says_what_the_model_cannot_do(keeper, server, moves, tools, is_ready, words):
    server.replies(*moves)

    report = try_model(keeper.endpoint(tools=tools))

    assert report.is_ready == is_ready
    assert words in report.text


def test_a_server_that_rejects_a_tool_s_result_fails_the_test(keeper):
    assert "Roles must alternate" in keeper.fails_the_probe(ROLL, Fail(400, "Roles must alternate."))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<!doctype html>\n<title>Welcome</title>", "web page"),
        ({"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]}, "whole reply at once"),
        (
            {"error": "Unexpected endpoint. Your key is test-key"},
            'in /v1. ({"error": "Unexpected endpoint. Your key is [key]',
        ),
    ],
    ids=["page", "unstreamed", "error"],
)
def test_something_other_than_a_stream_is_named(keeper, body, cause):
    assert cause in keeper.fails_the_probe(*[Fail(200, body=body)] * 3)
