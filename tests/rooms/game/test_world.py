from dataclasses import dataclass

import pytest

from cards.values.declarations import Declaration
from hooks.base.paths import Write
from rooms.game.parts import part
from rooms.game.undo import declaration_marks, take_back, undoable
from rooms.game.world import World

SPOT = Declaration(id="spot", kind="number", per="character", default=25, aliases=["Spot Hidden"])


@dataclass
class LargerWorld(World):
    purses: dict[str, int] = part(dict)


def test_undo_takes_back_a_new_part_and_keeps_what_was_edited_since():
    world = LargerWorld(purses={"ada": 1, "bo": 1})
    with undoable(world) as patch:
        world.purses = {"ada": 5, "bo": 5}
    world.purses = world.purses | {"bo": 9}

    take_back(world, patch)

    assert world.purses == {"ada": 1, "bo": 9}
    assert "purses.bo" in world.notices[0]


@pytest.mark.parametrize("name", ["spot", "SPOT", "ｓｐｏｔ hidden"])
def test_names_and_defaults_follow_the_latest_declaration(name):
    world = World()
    assert world.read((name,), "1") is None

    world.declare(SPOT)
    assert world.read((name,), "1") == 25

    world.declare(SPOT.model_copy(update={"default": 30}))
    assert world.read((name,), "1") == 30

    world.forget("spot")
    assert world.read((name,), "1") is None


def test_a_copy_leaves_its_original_as_it_was():
    def start():
        world = World()
        world.declare(SPOT, "rules")
        world.declare(Declaration(id="tide", kind="number"))
        return world

    original = start()
    copy = original.copy()
    for write in (Write("set", ("tide",), 3), Write("set", ("spot",), 3, of="1"), Write("set", ("door",), 3)):
        copy.write(write)
    copy.declare(Declaration(id="oil", kind="number"), "lamp")
    copy.forget("spot")

    assert vars(original) | {"tree": original.tree.data} == vars(start()) | {"tree": {}}


def test_a_declaration_keeps_the_mark_that_stored_patches_know_it_by():
    """If a new field changes the mark, undoing an older turn no longer removes the variables that it declared."""
    world = World()
    world.declare(SPOT)
    assert declaration_marks(world, ["spot"]) == {"spot": "45c88142"}
