"""Cards, lorebooks and modules, in an account's library and in a room."""

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.serializers import BooleanField, CharField, FileField, IntegerField, ListField

from cards.library import delete_card, download_card, edit_notes, notes_text, prepared_card, upload_card, write_notes
from cards.models import Card
from cards.reports import status_branches
from cards.schema import CardData
from hooks.base.errors import Refusal
from hooks.base.paths import Path
from rooms.actions import cards, openings, variables
from rooms.api.base import AccountView, JSONParser, RoomView
from rooms.api.routing import delete, get, post, put, with_fields
from rooms.api.shapes import AnswerSerializer, FileSerializer, Shape, WarningsSerializer, texts
from rooms.models import ImportedCard
from rooms.store.kept import RoomCard

UPLOADED_FILE = {(200, "application/octet-stream"): bytes}


class CardSerializer(serializers.ModelSerializer[Card]):
    warnings = texts()

    class Meta:
        model = Card
        fields = ["id", "name", "filename", "entry_count", "script_count", "warnings"]


class NotesTextSerializer(Shape):
    text = CharField(trim_whitespace=False, help_text="Markdown.")


class CardLibrary(AccountView):
    """The cards, lorebooks and modules that you can use."""

    def card(self, card_id: int) -> Card:
        return get_object_or_404(Card.objects.usable_by(self.account).defer("content"), pk=card_id)

    @get("cards/", gives=CardSerializer(many=True))
    def list_usable_cards(self) -> object:
        return Card.objects.usable_by(self.account).defer("content")

    @post("cards/", takes=FileSerializer, gives=CardSerializer, status=201)
    def upload_card_lorebook_or_module(self) -> object:
        return upload_card(self.account, self.given["file"], self.given["file"].name)

    @get("cards/<int:card_id>/", gives=CardData)
    def read_texts_lore_and_scripts(self, card_id: int) -> object:
        return prepared_card(self.card(card_id).digest).card.model_dump(mode="json", exclude={"card_scripts"})

    @delete("cards/<int:card_id>/")
    def delete_version_that_no_room_plays(self, card_id: int) -> None:
        delete_card(self.own(self.card(card_id)))

    @get("cards/<int:card_id>/file/", gives=UPLOADED_FILE)
    def download_file_as_uploaded(self, card_id: int) -> object:
        return download_card(self.card(card_id))

    @post("notes/", takes=NotesTextSerializer, gives=CardSerializer, status=201)
    def write_notes_as_new_module(self) -> object:
        return write_notes(self.account, **self.given)

    @get("cards/<int:card_id>/notes/", gives=NotesTextSerializer)
    def read_notes(self, card_id: int) -> object:
        return {"text": notes_text(self.card(card_id))}

    @post("cards/<int:card_id>/notes/", takes=NotesTextSerializer, gives=CardSerializer, status=201)
    def save_notes_as_new_version(self, card_id: int) -> object:
        """It keeps the module's pictures and script. To apply it, import the new id in the room."""
        card = self.card(card_id)
        return edit_notes(card, self.given["text"], owner=card.owner or self.account)


class ImportedCardSerializer(serializers.ModelSerializer[ImportedCard]):
    class Meta:
        model = ImportedCard
        fields = ["id", "name", "card", "report", "is_in_play"]


class RegexSerializer(Shape):
    id = CharField()
    name = CharField()
    pattern = CharField()
    replacement = CharField()
    switched_on = BooleanField(help_text="False if a keeper has switched it off in this room.")
    runs = BooleanField(help_text="Also false if its card disables it, or it shapes neither a reply nor the prompt.")


class StatusSerializer(Shape):
    branches = ListField(child=texts(), allow_null=True, help_text="Null if it has no status page.")


class OpeningSerializer(Shape):
    card = CharField(source="imported.name")
    text = CharField()
    is_current = BooleanField()


class Cards(RoomView):
    def imported(self, import_id: int) -> ImportedCard:
        imports = self.keeper.room.imported_cards.select_related("card").defer("card__content")
        return get_object_or_404(imports, pk=import_id)

    def status_branches(self, import_id: int) -> list[Path] | None:
        return status_branches(RoomCard(self.imported(import_id)).card_scripts, variables.read_world(self.keeper).tree)

    @get("cards/", gives=ImportedCardSerializer(many=True))
    def list_cards_with_reports(self) -> object:
        return self.keeper.room.imported_cards.all()

    @post("cards/", gives=AnswerSerializer)
    @with_fields(
        file=FileField(required=False, allow_empty_file=True),
        card=IntegerField(required=False, help_text="A card in your library, in place of a file."),
        replaces=IntegerField(required=False, help_text="With `card`, the version to replace, whatever its name."),
    )
    def import_card_or_module_as_world(self) -> object:
        """One of the same name is replaced, and the room keeps its progress. So this applies edited notes too.

        If the room no longer plays the version that `replaces` names, the answer is 409.
        """
        keeper, given = self.keeper, self.given
        if set(given) not in ({"file"}, {"card"}, {"card", "replaces"}):
            raise Refusal(_("Send either a file or the id of a card."))
        if "file" in given:
            return cards.import_file(keeper, given["file"], given["file"].name)
        library = Card.objects.usable_by(keeper.account).defer("content")
        return cards.import_world(keeper, get_object_or_404(library, pk=given["card"]), given.get("replaces"))

    @delete("cards/<int:import_id>/")
    def remove_card_with_its_lore_and_scripts(self, import_id: int) -> None:
        cards.remove_card(self.keeper, self.imported(import_id).name)

    @get("cards/<int:import_id>/file/", gives=UPLOADED_FILE)
    def download_card_as_uploaded(self, import_id: int) -> object:
        return download_card(self.imported(import_id).card)

    @get("cards/<int:import_id>/regexes/", gives=RegexSerializer(many=True))
    def list_regex_scripts(self, import_id: int) -> object:
        imported = self.imported(import_id)
        rules, off = RoomCard(imported).card_scripts.rules, imported.regexes_off
        return [vars(rule) | {"switched_on": rule.id not in off, "runs": rule.runs} for rule in rules]

    @put("cards/<int:import_id>/regexes/<path:regex_id>/", parser_classes=[JSONParser])
    @with_fields(switched_on=BooleanField())
    def switch_regex_script(self, import_id: int, regex_id: str) -> None:
        if not any(rule.id == regex_id for rule in RoomCard(self.imported(import_id)).card_scripts.rules):
            raise NotFound(_("This card has no such regex script."))
        cards.switch_regex(self.keeper, import_id, regex_id, self.given["switched_on"])

    @post("cards/<int:import_id>/schema/", takes=FileSerializer, gives=AnswerSerializer)
    def upload_schema_that_card_would_fetch(self, import_id: int) -> object:
        return cards.upload_schema(self.keeper, self.imported(import_id).pk, **self.given)

    @get("cards/<int:import_id>/status/", gives=StatusSerializer)
    def list_branches_of_status_page(self, import_id: int) -> object:
        return {"branches": self.status_branches(import_id)}

    @post("cards/<int:import_id>/status/", gives=StatusSerializer)
    def show_branches_of_status_page(self, import_id: int) -> object:
        """Players get to see them. What you have hidden by name stays hidden."""
        if not (branches := self.status_branches(import_id)):
            raise Refusal(_("This card has no status page that names a branch of the tree."))
        variables.show_branches(self.keeper, branches)
        return {"branches": branches}

    @get("openings/", gives=OpeningSerializer(many=True))
    def list_openings(self) -> object:
        return openings.list_openings(self.keeper)

    @post("openings/", gives=WarningsSerializer)
    @with_fields(number=IntegerField(help_text="Its place in the list, from 1."))
    def choose_opening(self) -> object:
        return openings.choose_opening(self.keeper, **self.given)

    @post("chapter/", gives=AnswerSerializer)
    @with_fields(name=CharField(help_text="A module of the room's, or of your library."))
    def start_next_module(self) -> object:
        return cards.start_chapter(self.keeper, **self.given)
