"""What a whole turn costs, beside the two requests that it makes of an instant model."""

import asyncio
import statistics

from django.db import connection
from pydantic_ai import ToolDefinition
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import ModelRequest, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from rooms.keeper.tools.registry import tool_specs
from rooms.llm.narrator import Exchange, Prompt
from rooms.llm.providers.conversation import opening_messages
from rooms.turn.traces import read_record
from tests.benchmarks.harness import HOOKS, PROSE, database, model_apart, show_ratio, timed, tree_of
from tests.support.model_server import Reply, call
from tests.support.processes import ServerProcess
from tests.support.sites import same_site
from tests.support.table import Table, make_keeper

TURNS = 200
PAUSE = 0.03


def respond(request):
    return Reply([PROSE] * 4) if request.messages[-1].role == "tool" else call("roll_dice", expression="1d6")


def latest_prompt(table):
    prompt = read_record(table.room.turns.latest("number"))["prompt"]
    return Prompt(prompt["system"], [Exchange(**exchange) for exchange in prompt["history"]], prompt["latest"])


async def ask_directly(model, messages, parameters):
    for _ in range(2):
        async with model_request_stream(model, messages, model_request_parameters=parameters) as stream:
            async for _event in stream:
                pass
        response = stream.get()
        results = [ToolReturnPart(part.tool_name, "4", part.tool_call_id) for part in response.tool_calls]
        messages = [*messages, response, ModelRequest(results)]
    assert response.text == PROSE * 4


def measure(hooked, plain, url, loop):
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=url, api_key="none"))
    tools = [
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
        )
        for tool in tool_specs()
    ]
    parameters = ModelRequestParameters(function_tools=tools)

    def one_round():
        turns = [timed(table.player.says, PAUSE) for table in (hooked, plain)]
        messages = opening_messages(latest_prompt(hooked), model)
        return [*turns, timed(lambda: loop.run(ask_directly(model, messages, parameters)), PAUSE)]

    with_hooks, without, direct = map(statistics.median, zip(*(one_round() for _ in range(TURNS)), strict=True))
    assert (hooked.tree["tide"], hooked.warnings) == (TURNS, "")
    show_ratio("With hooks against without", "at most 1.25 ×", with_hooks, without)
    show_ratio("With hooks against the provider library alone", "at most 1.8 ×", with_hooks, direct)


def main():
    print(f"A turn with one tool call, on {connection.display_name}.")
    with database(), model_apart(respond) as model, ServerProcess(**same_site(model)) as server:
        keeper = make_keeper()
        hooked, plain = (Table(server.url, model, keeper) for _ in range(2))
        hooked.install(HOOKS, description=PROSE * 20, tree=tree_of(500))
        plain.install(description=PROSE * 20, tree=tree_of(500))
        with asyncio.Runner() as loop:
            measure(hooked, plain, model.url, loop)
        hooked.close()
        plain.close()


if __name__ == "__main__":
    main()
