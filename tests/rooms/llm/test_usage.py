import asyncio

import pytest

from rooms.llm.narrator import Prompt, Usage, complete
from tests.rooms.llm.conftest import every_format
from tests.support.model_server import Fail, Hold, Raw, Reply, call
from tests.support.model_server.formats import OpenAI

# About 1,000 tokens by the estimate.
LONG = Prompt("雾" * 1000, [], "I wait.")


@pytest.mark.parametrize(("reported", "factor"), [(700, 1), (1600, 1.5), (9000, 2)])
def test_reported_usage_raises_the_estimate_at_most_twofold_and_never_lowers_it(keeper, reported, factor):
    [answer] = keeper.plays(Reply("Yes.", input_tokens=reported), prompt=LONG)

    assert answer.estimate_factor == pytest.approx(factor, abs=0.05)


@every_format
def test_each_billed_request_is_counted_once(keeper):
    keeper.plays(Fail(503), Reply("", input_tokens=7), call("roll_dice"), Reply("Yes.", input_tokens=20))

    assert keeper.billed == [Usage(7, 5), Usage(10, 5), Usage(20, 5)]


def test_usage_that_is_not_reported_is_estimated(keeper):
    [answer] = keeper.plays(Raw([OpenAI().chunk("stop", content="门" * 40)]), prompt=LONG)

    assert keeper.billed == [answer.usage]
    assert (answer.usage.input_tokens // 100, answer.usage.output_tokens, answer.estimate_factor) == (10, 40, None)


@pytest.mark.parametrize("end", ["dropped", "unfinished", "error"])
@every_format
def test_a_reply_that_breaks_off_is_counted(keeper, end):
    keeper.fails(Reply("门" * 40, end=end, input_tokens=1234), prompt=LONG)

    [usage] = keeper.billed
    # Only Anthropic reports the input before the end.
    assert usage.input_tokens == 1234 if keeper.provider == "anthropic" else usage.input_tokens // 100 == 10
    assert usage.output_tokens == 40


@every_format
def test_a_cancelled_reply_is_counted(keeper, server):
    server.replies(Hold(["门" * 40]))

    async def play():
        turn = asyncio.create_task(keeper.turn())
        async with asyncio.timeout(60):
            while not keeper.streamed:
                await asyncio.sleep(0.01)
        turn.cancel()
        await asyncio.wait([turn])

    keeper.run(play())

    assert [usage.output_tokens for usage in keeper.billed] == [40]


def test_a_summary_is_counted(keeper):
    keeper.run(complete(keeper.endpoint(), "You keep the records.", "Sum up.", keeper.billed.append))

    assert keeper.billed == [Usage(10, 5)]
