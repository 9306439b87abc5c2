"""A room as this process last read it, kept in memory for as long as the version in its row stays the same.

One thread at a time holds a kept room: it takes the room out of the cache, and puts it back when it has finished.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model, QuerySet
from django.db.models.signals import post_save, pre_delete
from django.utils import translation
from pydantic_core import to_json

from cards.library import prepared_card
from cards.models import Card
from cards.prompt.prepared import PreparedCard
from cards.values.tree import Tree
from hooks.models import Skill
from rooms import models
from rooms.errors import RoomGone
from rooms.game.commands import ScriptFeatures
from rooms.game.exposure import shown_leaves
from rooms.game.lines import PastTurn
from rooms.game.variables import DeclarationIndex
from rooms.game.world import World
from rooms.models import ImportedCard, Room, RoomState, Turn, Variable
from rooms.models.room import new_version
from rooms.models.seat import PresentSeat, first_player
from rooms.store.script_status import RoomScripts
from rooms.store.sharing import shared
from rooms.story.frames import ShownHandout, shown_handouts
from rooms.story.history import NO_TURN, Story, read_story
from rooms.story.values import Leaves, within_limit

Result = TypeVar("Result")

# For all kept rooms, by their estimates. One with a bundled rule skill and four players counts a third of a megabyte.
MAX_BYTES = 128 * 2**20

# The tables that each part of a kept room is read from. A write to one of them makes the room read that part again.
SOURCES: dict[str, Collection[type[Model]]] = {
    "world": [Variable],
    "variable_ids": [Variable],
    "seats": [models.Seat, models.Character, models.Connection, Room.keepers.through],
    "free_characters": [models.Seat, models.Character],
    "open_turns": [Turn],
    "story": [models.Message, Turn, models.Summary],
    "handouts": [models.Message],
    "scripts": [models.HookScript, models.EnabledSkill, Skill],
    "cards": [ImportedCard],
}
# The rows that several rooms depend on, and the ways from a room to one. A card that is uploaded again is read by
# today's rules, and a keeper's seat works only while the account that issued it does.
COMMON_ROWS: dict[type[Model], list[str]] = {
    models.ModelProfile: ["model_profile", "referee_profile"],
    Card: ["imported_cards__card"],
    Skill: ["enabled_skills__skill"],
    User: ["seats__issued_by"],
}
# These parts of the world have a column of their name. All others share `RoomState.parts`, so a new one needs none.
COLUMNS = ("exposure", "clock", "sheets", "sidebar", "facts", "journal", "hand_edits", "chapter")


@cache
def parts_read_from(table: str) -> list[str]:
    return [part for part, sources in SOURCES.items() if any(model._meta.db_table == table for model in sources)]


class KeptRoom:
    """Each part is read when it is first needed. Turns share these objects, so only a transaction may change them."""

    def __init__(self, room_id: int) -> None:
        states = RoomState.objects.select_related("room__model_profile", "room__referee_profile", "summary")
        if not (state := states.filter(pk=room_id).first()):
            raise RoomGone
        state.rules = shared(state.rules)
        self.state, self.room = state, state.room
        # By seat id, its sheet as a frame has it, and what that was made from.
        self.encoded_sheets: dict[int, tuple[object, str]] = {}

    @cached_property
    def world(self) -> World:
        return load_world(self.state, list(self.room.variables.all()))

    @cached_property
    def variable_ids(self) -> dict[str, int]:
        """By name. A variable that is deleted and declared again gets another."""
        return dict(self.room.variables.values_list("name", "pk"))

    @cached_property
    def shown_leaves(self) -> Leaves:
        """The part of the card tree that players see."""
        return within_limit(shown_leaves(self.world.tree, self.world.exposure))

    @cached_property
    def rules(self) -> ScriptFeatures:
        return shared(ScriptFeatures.model_validate(self.state.rules))

    @cached_property
    def seats(self) -> list[PresentSeat]:
        return list(self.room.seats.valid().with_presence())

    @property
    def user(self) -> str:
        return first_player(self.seats)

    @cached_property
    def free_characters(self) -> list[models.Character]:
        return list(self.room.characters.free())

    @cached_property
    def open_turns(self) -> list[Turn]:
        """In playing order."""
        # Asked for an order, SQLite would walk all the room's turns to find the open ones.
        return sorted(self.room.turns.filter(status__in=Turn.OPEN), key=lambda turn: turn.number)

    @property
    def settled_turn(self) -> int:
        """Every turn up to this one has ended."""
        return self.open_turns[0].number - 1 if self.open_turns else self.state.last_turn

    @cached_property
    def story(self) -> Story:
        """What a prompt can hold of the story."""
        return read_story(self.room.pk, self.state.summary.through if self.state.summary else 0)

    @property
    def history(self) -> list[PastTurn]:
        """The finished turns of the story, oldest first."""
        unfinished = {NO_TURN, *(turn.number for turn in self.open_turns)}
        return [self.story[number] for number in sorted(self.story.keys() - unfinished)]

    @cached_property
    def handouts(self) -> list[ShownHandout]:
        return shown_handouts(self.room.pk)

    @cached_property
    def scripts(self) -> RoomScripts:
        return RoomScripts(self.room.pk)

    @cached_property
    def cards(self) -> list[ImportedCard]:
        return imported_cards(self.room.pk)

    @cached_property
    def tree_size(self) -> int:
        return len(to_json(self.state.tree))

    def has_read(self, part: str) -> bool:
        return part in vars(self)

    def forget(self, *parts: str) -> None:
        for part in parts:
            vars(self).pop(part, None)

    def is_current(self) -> bool:
        return RoomState.objects.filter(pk=self.room.pk, version=self.state.version).exists()

    def estimate_bytes(self) -> int:
        """From the parts that have been read and can be large. A tree takes many times its JSON as Python objects."""
        parts: dict[str, Any] = vars(self)
        hooks = self.scripts.hooks if "scripts" in parts else []
        # The skills that are for everyone, and what they declare, are shared with other rooms.
        own = [hook for hook in hooks if not hook.enabled_skill or hook.enabled_skill.skill.owner_id]
        scripts = {hook.name: hook.source for hook in own}
        owners = map(self.world.declared_by.get, self.world.values) if "world" in parts else ()
        variables = sum(not owner or owner in scripts for owner in owners)
        texts = [*scripts.values(), *(text for _sources, text in self.encoded_sheets.values())]
        texts += [line.whole_text for turn in parts.get("story", {}).values() for line in turn.lines]
        texts += [handout.encoded for handout in parts.get("handouts", ())]
        records = 8_000 * variables + 1_500 * len(self.state.journal)
        return 80_000 + 20 * self.tree_size + records + 2 * sum(map(len, texts))


rooms: LRUCache[int, KeptRoom] = LRUCache(MAX_BYTES, getsizeof=lambda kept: min(kept.estimate_bytes(), MAX_BYTES))
rooms_lock = Lock()


def take_out(room_id: int) -> KeptRoom | None:
    with rooms_lock:
        return rooms.pop(room_id, None)


def put_back(kept: KeptRoom) -> None:
    with rooms_lock:
        rooms[kept.room.pk] = kept


def read_room(room_id: int, read: Callable[[KeptRoom], Result]) -> Result:
    """Calls `read` on the room at one version, without the lock and in the room's language.

    If a write comes between, it calls it again.
    """
    kept = take_out(room_id)
    while True:
        if not (kept and kept.is_current()):
            kept = KeptRoom(room_id)
        with translation.override(kept.room.language):
            result = read(kept)
        if kept.is_current():
            break
    # Inside a transaction it may have read writes that are not finished.
    if transaction.get_autocommit():
        put_back(kept)
    return result


def read_world(room_id: int) -> World:
    """A copy, for looking at or for trying a change out."""
    return read_room(room_id, lambda kept: kept.world.copy())


def outdate(rooms: QuerySet[Room]) -> None:
    """For a write to a row that several rooms depend on, which happens outside any room's lock."""
    RoomState.objects.filter(room__in=rooms).update(version=new_version())


def outdate_rooms_of(
    sender: type[Model], instance: Model, update_fields: Collection[str] | None = None, **_kwargs: object
) -> None:
    if update_fields != {"last_login"}:
        for lookup in COMMON_ROWS[sender]:
            outdate(Room.objects.filter(**{lookup: instance}))


for common_model in COMMON_ROWS:
    post_save.connect(outdate_rooms_of, common_model)
    pre_delete.connect(outdate_rooms_of, common_model)


def load_world(state: RoomState, variables: list[Variable]) -> World:
    declarations = DeclarationIndex({variable.name: shared(variable.declaration) for variable in variables})
    return World(
        declarations=shared(declarations),
        values={variable.name: variable.value for variable in variables},
        declared_by={variable.name: variable.declared_by for variable in variables if variable.declared_by},
        tree=Tree.load(state.tree, state.shape),
        **{name: getattr(state, name) for name in COLUMNS},
        **state.parts,
    )


class RoomCard:
    """A card as this room plays it. Preparing one that is not yet in memory is slow, so do it outside the lock."""

    def __init__(self, imported: ImportedCard) -> None:
        self.imported = imported
        self.prepared = prepared_card(imported.card.digest)
        self.data = data = self.prepared.card
        self.card_scripts = data.card_scripts.adjusted(data.name, imported.regexes_off, imported.schema_source)


def imported_cards(room_id: int, *, of_all_chapters: bool = False) -> list[ImportedCard]:
    cards = ImportedCard.objects.filter(room_id=room_id).select_related("card")
    if not of_all_chapters:
        cards = cards.filter(ImportedCard.IN_PLAY)
    return list(cards.defer("report", "card__content", "card__warnings"))


def ready(cards: Sequence[ImportedCard]) -> list[RoomCard]:
    return [RoomCard(imported) for imported in cards]


def prepared_cards(room_id: int) -> list[PreparedCard]:
    return [prepared_card(imported.card.digest) for imported in imported_cards(room_id)]
