"""Characters, their sheets and inventories, and creatures."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from rest_framework.serializers import CharField, DictField, IntegerField, ListField

from hooks.base.json_data import clean_value
from rooms.actions import characters, sheets
from rooms.api.base import JSONParser, RoomView
from rooms.api.routing import delete, get, patch, post, with_fields
from rooms.api.shapes import EARLIER_VALUES, AnswerSerializer, FileSerializer, Shape, inline
from rooms.game.sheets import Entry
from rooms.models import Character


class ValuesField(DictField):
    def to_internal_value(self, data: Any) -> Any:
        return clean_value(super().to_internal_value(data))


class DescriptionSerializer(Shape):
    id = IntegerField(source="number", read_only=True)
    name = CharField()
    description = CharField(required=False, allow_blank=True)


class CharacterSerializer(DescriptionSerializer):
    seat = IntegerField(read_only=True, allow_null=True, help_text="Null while nobody plays it.")
    values = ValuesField(required=False)


class SheetSerializer(Shape):
    sheet = ListField(child=DictField(), help_text="As in the `state` frame.")


class ItemSerializer(Shape):
    item = CharField()
    count = IntegerField()


def with_values(character: Character, values: dict[str, Any]) -> dict[str, Any]:
    return vars(character) | {"seat": character.seat and character.seat.number, "values": values}


class Characters(RoomView):
    """A player reaches their own character, and those that are free to claim."""

    def character(self, character_id: int) -> Character:
        return get_object_or_404(self.member.room.characters.filter(Character.IN_PLAY), number=character_id)

    @get("characters/", gives=CharacterSerializer(many=True))
    def list_characters_with_sheets(self) -> object:
        return [with_values(*pair) for pair in sheets.list_sheets(self.member)]

    @post("characters/", takes=CharacterSerializer, gives=CharacterSerializer, status=201)
    def make_character_to_claim(self) -> object:
        character = characters.make_character(self.keeper, **self.given)
        return with_values(character, dict(sheets.list_sheets(self.member)).get(character, {}))

    @get("characters/free/", gives=DescriptionSerializer(many=True))
    def list_characters_to_claim(self) -> object:
        return characters.list_free(self.member)

    @get("characters/mine/", gives=OpenApiTypes.OBJECT)
    def export_own_character_as_card(self) -> object:
        """With its sheet and inventory."""
        return characters.export_character(self.member)

    @post("characters/mine/", takes=FileSerializer, gives=AnswerSerializer)
    def play_character_on_card(self) -> object:
        return characters.import_character(self.sender, self.given["file"], self.given["file"].name)

    @delete("characters/mine/")
    def drop_imported_or_claimed_character(self) -> None:
        characters.drop_character(self.sender)

    @patch("characters/<int:character_id>/", takes=DescriptionSerializer, gives=DescriptionSerializer)
    @with_fields(was=EARLIER_VALUES)
    def rename_or_describe_character(self, character_id: int) -> object:
        keeper, character = self.keeper, self.character(character_id)
        # A client may send back all that it read.
        seen = {name: str(was) for name, was in self.given.pop("seen", {}).items() if name in ("name", "description")}
        return characters.edit_character(keeper, character.number, seen=seen, **self.given)

    @delete("characters/<int:character_id>/")
    def delete_character_that_nobody_plays(self, character_id: int) -> None:
        characters.delete_character(self.keeper, self.character(character_id).number)

    @post("characters/<int:character_id>/claim/", gives=DescriptionSerializer)
    def claim_free_character(self, character_id: int) -> object:
        return characters.claim_character(self.sender, self.character(character_id).name)

    @get("characters/<int:character_id>/sheet/", gives=SheetSerializer)
    def read_sheet(self, character_id: int) -> object:
        return {"sheet": sheets.read_sheet(self.member, self.character(character_id))}

    @patch("characters/<int:character_id>/sheet/", gives=SheetSerializer, parser_classes=[JSONParser])
    @with_fields(
        set=ValuesField(required=False, help_text="New values, by name or alias."),
        add=ValuesField(required=False, help_text="Numbers to add, by name or alias."),
        was=EARLIER_VALUES,
    )
    def change_sheet_all_or_nothing(self, character_id: int) -> object:
        character, given = self.character(character_id), self.given
        entries = [Entry(name, "set", value) for name, value in given.get("set", {}).items()]
        entries += [Entry(name, "add", value) for name, value in given.get("add", {}).items()]
        sheets.write_sheet(self.sender, character, entries, given.get("seen"))
        return {"sheet": sheets.read_sheet(self.member, character)}

    @get("characters/<int:character_id>/inventory/", gives=ItemSerializer(many=True))
    def read_inventory(self, character_id: int) -> object:
        return sheets.read_inventory(self.member, self.character(character_id))

    @post("characters/<int:character_id>/inventory/", gives=AnswerSerializer)
    @with_fields(item=CharField(), count=IntegerField(help_text="A negative one takes the item away."))
    def add_or_remove_item(self, character_id: int) -> object:
        return sheets.change_item(self.sender, self.character(character_id).number, **self.given)

    @post("characters/<int:character_id>/give/", takes=ItemSerializer, gives=AnswerSerializer)
    @with_fields(to=IntegerField(help_text="A character's id."))
    def hand_item_over(self, character_id: int) -> object:
        return sheets.give_item(self.sender, self.character(character_id).number, **self.given)

    @get("creatures/", gives=inline("RoomCreature", id=CharField(), name=CharField(), values=DictField(), many=True))
    def list_creatures(self) -> object:
        """Each with only the values that were given or have changed. The command `.npc` changes them."""
        return sheets.list_creatures(self.member)
