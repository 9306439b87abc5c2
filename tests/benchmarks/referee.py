"""What the referee costs in tokens and requests, over a scripted evening of Line Nine in which half the turns roll.

The clock moves only in those turns, so that without the referee the others take one request.
"""

import json
import statistics
from collections import defaultdict
from itertools import pairwise

from cards.library import bundled_module
from hooks.base.text import estimate_tokens
from tests.benchmarks.harness import PROSE, database, serving
from tests.support.model_server import ModelServer, Reply, call, record, ruling
from tests.support.table import Table, make_keeper, upload

TURNS = 40
CHARACTERS = ["Maud", "Owen", "Leela"]
WOUND = "Owen takes 1 damage"


def whole_prompt(request):
    """In the order in which providers cache it."""
    return json.dumps(request.body.get("tools", [])) + request.text


def script_turn(model, number, *, is_refereed):
    rolls, is_hurt = number % 2, number % 10 == 3
    calls = [
        call("skill_check", skill_name="Spot Hidden", actor=CHARACTERS[number % 3]),
        call("game_clock", action="advance", value="8 minutes"),
    ] * rolls
    wound, narration = call("change_hp", actor="Owen", change="-1"), f"Turn {number}. {PROSE * 12}"
    if is_refereed:
        model.rules(*[ruling(*calls)] * rolls, ruling(direction="Something drips behind the switchboard."))
        model.records(record(*[(WOUND, wound)] * is_hurt))
    elif calls:
        model.replies(calls + [wound] * is_hurt)
    model.replies(Reply([narration + f"{WOUND}." * is_hurt]))


def play_evening(url, model, referee):
    """Gives each turn's requests by step."""
    table, (file, name) = Table(url, model, make_keeper(referee)), bundled_module("en")
    table.command(f".import {name} world", upload(name, file.read()))
    table.commands(f".referee {referee}", ".dice keeper")
    players = [table.join(f"Player {number}") for number in range(3)]
    for player, character in zip(players, CHARACTERS, strict=True):
        table.command(f".pc claim {character}", by=player)
    turns = []
    for number in range(TURNS):
        script_turn(model, number, is_refereed=referee == "on")
        for player in players:
            player.send(type="input", text=f"I look round the room once more, and go through drawer {number}.")
        assert all(len(player.read_turn().of_type("dice")) == number % 2 for player in players)
        asked = model.asked | {"narration": model.requests}
        turns.append({step: list(requests) for step, requests in asked.items() if requests})
        for requests in asked.values():
            requests.clear()
    assert (table.sheet(players[1])["hp"], table.warnings) == (14 - TURNS // 10, "")
    table.close()
    return turns


def shared_start(one, other):
    return next((place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))


def tokens_by_step(turns):
    tokens = defaultdict(int)
    for turn in turns:
        for step, requests in turn.items():
            tokens[step] += sum(estimate_tokens(whole_prompt(request)) for request in requests)
    return tokens


def main():
    print(f"An evening of Line Nine: {TURNS} rounds of three players, with and without the referee.")
    with database(), ModelServer() as model, serving(model) as server:
        plain, refereed = (play_evening(server.url, model, referee) for referee in ("off", "on"))
    without, by_step = sum(tokens_by_step(plain).values()), tokens_by_step(refereed)
    ratio = sum(by_step.values()) / without
    print(f"  Input tokens: {ratio:.2f} × ({dict(by_step)} against {without}; target: at most 1.3 ×)")
    for step in by_step:
        prompts = [whole_prompt(turn[step][0]) for turn in refereed]
        share = statistics.mean(shared_start(*pair) / len(pair[0]) for pair in pairwise(prompts))
        print(f"  Of the {step}'s prompt, the share that the next turn repeats: {share:.0%} (target: 80%)")
    requests = max(len(turn["ruling"]) + len(turn["narration"]) for turn in refereed[::2])
    print(f"  Requests before the first word of a turn with no roll: {requests} (target: 2)")


if __name__ == "__main__":
    main()
