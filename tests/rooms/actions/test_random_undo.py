"""Undo goes by who wrote a value: a keeper's edit stays, even where it equals what the turn had made."""

import pytest

from hooks.base.paths import format_path
from rooms.actions import memory, variables
from tests.rooms.actions.random_play import RandomGame, values_in
from tests.rooms.actions.test_random_play import SEEDS
from tests.support.model_server import call


def held_by(game):
    world = game.world
    return values_in({"tree": world.tree.data, "values": world.values})


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_value_that_a_keeper_has_written_again_outlives_undo(table, seed):
    game = RandomGame(table, seed)
    game.seat_player()
    for _ in range(4):
        before = held_by(game)
        game.turn()
        made = {value: path for value, path in held_by(game).items() if value not in before}
        claimed = game.random.sample(list(made), min(len(made), 2))
        for value in claimed:
            part, *path = made[value]
            target = "tree" if part == "tree" else "variable"
            for written in [*game.random.choice([[], [game.plain()]]), value]:
                game.do(variables.write_variable, "set", format_path(tuple(path)), written, target=target)
        game.turn()

        game.undo()
        warnings = game.undo().warnings

        assert held_by(game).keys() >= set(claimed), game.history
        assert bool(claimed) == any("stay as they are" in warning for warning in warnings), game.history


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_undo_leaves_each_fact_of_a_keepers_pinned_once_and_no_other_new_one(table, seed):
    game = RandomGame(table, seed)
    choose, texts = game.random.choice, [f"Fact {letter}." for letter in "ABCDE"]
    for _ in range(5):
        before, theirs, gone = set(game.world.fact_texts), set(), set()
        calls = [choose([call("pin_fact", fact=text), call("unpin_fact", text=text)]) for text in texts[1:]]
        game.play(calls, "Fog.", by=game.actor)
        for text in game.random.sample(texts, 2):
            if fact := choose([None, *game.world.fact_list]):
                memory.correct_fact(game.keeper, fact["id"], text)
                theirs, gone = theirs - {fact["text"]}, gone | {fact["text"], text}
            else:
                memory.pin_fact(game.keeper, text)
            theirs.add(text)

        game.undo()

        after = game.world.fact_texts
        assert len(after) == len(set(after))
        assert theirs | (before - gone) <= set(after) <= theirs | before
