"""A room's world: its values and clock, what the AI Keeper remembers, and the journal."""

from typing import Any, get_args

from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from pydantic import JsonValue
from rest_framework.serializers import BooleanField, CharField, ChoiceField, DictField, IntegerField, JSONField

from cards.values.declarations import Declaration, parse_declaration, unknown_options
from rooms.actions import memory, variables
from rooms.api.base import JSONParser, RoomView
from rooms.api.routing import delete, get, patch, post, put, with_fields
from rooms.api.shapes import EARLIER_TEXT, IF_CHANGED, AnswerSerializer, Shape, inline, seat_ids, texts
from rooms.game.journal import Kind
from rooms.models import Summary

VARIABLES = OpenApiResponse({"type": "array", "items": {"$ref": "#/components/schemas/Variable"}})
ETAG = OpenApiParameter("ETag", location="header", response=[200], description="The version.")
IF_MATCH = OpenApiParameter("If-Match", location="header", description=f"The ETag of the tree {IF_CHANGED}")
TARGET = ChoiceField(["any", "variable", "tree"], default="any", help_text="Which is meant, if both have that name.")


class Variable(Declaration):
    value: JsonValue
    warnings: list[str] = []


class AnyValue(JSONField):
    """With `allow_null`, the schema would say "exactly one of anything and null", which null is not."""

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return (True, None) if data is None else super().validate_empty_values(data)


class ValueSerializer(Shape):
    value = AnyValue(help_text="What it now holds.")
    warnings = texts(required=False)


class ClockSerializer(Shape):
    time = CharField(allow_blank=True)


class Variables(RoomView):
    @get("variables/", gives=VARIABLES)
    def list_module_variables(self) -> object:
        return [row.definition | {"value": row.value} for row in self.keeper.room.variables.all()]

    @post("variables/", takes=Declaration, gives=Variable, status=201, parser_classes=[JSONParser])
    def declare_or_redeclare_variable(self) -> object:
        keeper, declaration = self.keeper, parse_declaration(self.request.data)
        answer = variables.define_variable(keeper, declaration)
        warnings = [*unknown_options(self.request.data), *answer.warnings]
        definition = keeper.room.variables.get(name=declaration.id).definition
        return definition | {"value": answer.value} | ({"warnings": warnings} if warnings else {})

    @delete("variables/<path:name>/")
    def delete_module_variable(self, name: str) -> None:
        variables.delete_variable(self.keeper, name)

    @post("writes/", gives=ValueSerializer, parser_classes=[JSONParser])
    @with_fields(
        op=ChoiceField(["set", "add", "delete"], default="set"),
        name=CharField(help_text="A module variable, or a path in the card tree."),
        value=AnyValue(required=False),
        target=TARGET,
        was=AnyValue(source="seen", required=False, help_text=f"The value {IF_CHANGED}"),
        is_new=BooleanField(default=False, help_text="Refuse if it has a value already."),
    )
    def set_add_to_or_delete_value(self) -> object:
        answer = variables.write_variable(self.keeper, **self.given)
        return {"value": answer.value} | ({"warnings": answer.warnings} if answer.warnings else {})

    def tree(self) -> object:
        world = variables.read_world(self.keeper)
        self.headers["ETag"] = f'"{variables.tree_version(world)}"'
        return world.tree.data

    @get("stat-data/", gives=OpenApiTypes.OBJECT, headers=[ETAG])
    def read_card_tree(self) -> object:
        return self.tree()

    @put(
        "stat-data/",
        takes=OpenApiTypes.OBJECT,
        gives=inline("Tree", tree=DictField(), warnings=texts()),
        headers=[IF_MATCH, ETAG],
        parser_classes=[JSONParser],
    )
    def replace_card_tree(self) -> object:
        # A proxy that compresses the answer marks its ETag as weak.
        seen = self.request.headers.get("If-Match", "*").removeprefix("W/").strip('"')
        # DRF reads a missing body as an empty object, which would wipe the tree.
        keeper, data = self.keeper, (self.request.data if self.request.stream else None)
        warnings = variables.replace_tree(keeper, data, None if seen == "*" else seen).warnings
        return {"tree": self.tree(), "warnings": warnings}

    @get("exposure/", gives=inline("Rule", path=texts(), shown=BooleanField(), many=True))
    def list_rules_on_what_players_see(self) -> object:
        """In a path, `*` stands for every item of a list."""
        rules = variables.read_world(self.keeper).exposure
        return [{"path": ["*" if key is None else key for key in path], "shown": shown} for path, shown in rules]

    @post("exposure/", gives=AnswerSerializer)
    @with_fields(
        prefix=CharField(help_text="A module variable, a branch of the card tree, or * for all of the tree."),
        shown=BooleanField(),
        keep_hidden=BooleanField(default=True, help_text="What was hidden inside the branch stays hidden."),
        target=TARGET,
    )
    def show_or_hide_variable_or_branch(self) -> object:
        return variables.expose(self.keeper, **self.given)

    @get("clock/", gives=ClockSerializer)
    def read_game_clock(self) -> object:
        return {"time": variables.read_world(self.keeper).clock}

    @put("clock/", takes=ClockSerializer, gives=ClockSerializer)
    @with_fields(was=EARLIER_TEXT)
    def set_or_unset_game_clock(self) -> object:
        variables.set_clock(self.keeper, self.given["time"], self.given.get("seen"))
        return {"time": variables.read_world(self.keeper).clock}


class FactSerializer(Shape):
    id = IntegerField(read_only=True)
    text = CharField()
    turn_number = IntegerField(read_only=True, allow_null=True, help_text="Null if a human pinned it.")


class Memory(RoomView):
    def pinned(self, fact_id: int) -> int:
        if str(fact_id) not in variables.read_world(self.keeper).facts:
            raise Http404
        return fact_id

    @get("facts/", gives=FactSerializer(many=True))
    def list_pinned_facts(self) -> object:
        return variables.read_world(self.member).fact_list

    @post("facts/", takes=FactSerializer, gives=FactSerializer, status=201)
    def pin_fact(self) -> object:
        return memory.pin_fact(self.keeper, **self.given)

    @put("facts/<int:fact_id>/", takes=FactSerializer, gives=FactSerializer)
    @with_fields(was=EARLIER_TEXT)
    def correct_fact(self, fact_id: int) -> object:
        return memory.correct_fact(self.keeper, self.pinned(fact_id), **self.given)

    @delete("facts/<int:fact_id>/")
    def unpin_fact(self, fact_id: int) -> None:
        memory.unpin_fact(self.keeper, self.pinned(fact_id))

    @get("summary/", gives=inline("Summary", through=IntegerField(), text=CharField()))
    def read_summary_of_older_turns(self) -> object:
        """`through` is the last turn that it covers, or 0."""
        return self.keeper.room.summaries.first() or Summary(through=0)


class JournalTextSerializer(Shape):
    kind = ChoiceField(get_args(Kind))
    title = CharField()
    text = CharField()
    done = BooleanField(required=False, help_text="For a goal.")


class JournalEntrySerializer(JournalTextSerializer):
    id = CharField(help_text="It changes with the entry's title and its readers.")
    to = texts(required=False, help_text="Who reads it, if it is private.")
    seat = IntegerField(required=False, help_text="Whose own note it is.")
    by = CharField(required=False)


class RoomDeadlineSerializer(Shape):
    id = CharField(read_only=True)
    at = CharField(help_text="Such as 23:00, D2 09:00 or +2 hours.")
    due = CharField(read_only=True, help_text="What the clock will show.")
    note = CharField()


class Journal(RoomView):
    """You get the entries that you may read. A player writes only their own notes."""

    @get("journal/", gives=JournalEntrySerializer(many=True))
    @with_fields(q=CharField(default="", allow_blank=True, help_text="Only those with these words."))
    def list_entries_latest_first(self) -> object:
        return memory.read_journal(self.member, self.given["q"])

    @post("journal/", takes=JournalTextSerializer, gives=JournalEntrySerializer, status=201)
    @with_fields(was=EARLIER_TEXT)
    def add_entry_or_note(self) -> object:
        return memory.write_entry(self.sender, **self.given).value

    @patch("journal/<str:entry_id>/", takes=JournalTextSerializer, gives=JournalEntrySerializer)
    @with_fields(was=EARLIER_TEXT)
    def correct_entry_or_note(self, entry_id: str) -> object:
        return memory.write_entry(self.sender, entry_id, **self.given).value

    @delete("journal/<str:entry_id>/")
    def remove_entry_or_note(self, entry_id: str) -> None:
        memory.remove_entry(self.sender, entry_id)

    @post("share/", gives=AnswerSerializer)
    @with_fields(
        title=CharField(help_text="The title or id of a private entry or handout."),
        to=seat_ids(allow_empty=False, help_text="Seats' ids, or else everyone."),
    )
    def share_private_entry_or_handout(self) -> object:
        return memory.share(self.sender, **self.given)

    @get("alarms/", gives=RoomDeadlineSerializer(many=True))
    def list_deadlines_soonest_first(self) -> object:
        return variables.read_world(self.member).alarm_list

    @post("alarms/", takes=RoomDeadlineSerializer, gives=RoomDeadlineSerializer, status=201)
    def set_deadline(self) -> object:
        return variables.set_alarm(self.keeper, **self.given).value

    @delete("alarms/<str:alarm_id>/")
    def remove_deadline(self, alarm_id: str) -> None:
        variables.remove_alarm(self.keeper, alarm_id)
