"""All that the room page shows. Each part is read when the template asks for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet, Sum
from django.http import HttpRequest

from cards.declarations import fold
from cards.models import Card
from hooks.models import Skill
from rooms.actions import openings, scripts, variables
from rooms.admin.forms import FORMS
from rooms.admin.forms.base import RoomForm
from rooms.admin.values import Row, leaf_rows, variable_rows
from rooms.models import EnabledSkill, ImportedCard, Turn
from rooms.models.seat import PresentSeat
from rooms.store.members import Member
from rooms.store.script_status import ScriptStatus

TURNS_SHOWN = 8
LEAVES_PER_PAGE = 50
TOKENS = ("input_tokens", "cached_tokens", "output_tokens")


@dataclass
class RoomPage:
    request: HttpRequest
    keeper: Member
    # The form that this request sent, if it did.
    sent: RoomForm | None = None

    def __post_init__(self) -> None:
        self.room = self.keeper.room

    @property
    def refused(self) -> RoomForm | None:
        return self.sent if self.sent and self.sent.errors else None

    @cached_property
    def forms(self) -> dict[str, RoomForm]:
        """A refused form comes back as it was filled in."""
        return {
            name: self.refused if self.refused and type(self.refused) is form else self.blank(form)
            for name, form in FORMS.items()
        }

    def blank(self, form: type[RoomForm]) -> RoomForm:
        return form(self.request, self.keeper, bound=False)

    @cached_property
    def seats(self) -> list[PresentSeat]:
        return list(self.room.seats.with_presence())

    @cached_property
    def turns(self) -> list[Turn]:
        return list(self.room.turns.defer("undo_patch").prefetch_related("messages").order_by("-number")[:TURNS_SHOWN])

    @cached_property
    def is_playing(self) -> bool:
        return self.room.turns.filter(status__in=Turn.OPEN).exists()

    @cached_property
    def usage(self) -> dict[str, int]:
        """Summaries and turns that were taken back cost tokens too."""
        sums = {name: Sum(name, default=0) for name in TOKENS}
        spent = [self.room.turns.aggregate(**sums), self.room.summaries.aggregate(**sums)]
        return {name: sum(part[name] for part in spent) for name in TOKENS}

    @cached_property
    def cards(self) -> QuerySet[ImportedCard]:
        return self.room.imported_cards.select_related("card").defer("card__content")

    @cached_property
    def skills(self) -> QuerySet[EnabledSkill]:
        return self.room.enabled_skills.select_related("skill")

    @cached_property
    def readable(self) -> dict[str, set[Any]]:
        """Which of the room's cards and skills have a page that this keeper may open. A co-keeper's have not."""
        account = self.keeper.account
        return {
            "cards": set(Card.objects.usable_by(account).filter(imports__room=self.room).values_list("pk", flat=True)),
            "skills": set(Skill.objects.usable_by(account).filter(uses__room=self.room).values_list("pk", flat=True)),
        }

    @cached_property
    def openings(self) -> list[openings.Choice]:
        return [] if openings.has_begun(self.room.pk) else openings.list_openings(self.keeper)

    @cached_property
    def scripts(self) -> list[ScriptStatus]:
        return scripts.list_scripts(self.keeper)

    @property
    def why_no_scripts_run(self) -> str:
        return "" if settings.ENABLE_JAVASCRIPT else scripts.switched_off()

    @cached_property
    def variables(self) -> list[Row]:
        return list(variable_rows(list(self.room.variables.all()), self.room.locale))

    @cached_property
    def leaves(self) -> Page[Row]:
        wanted = fold(self.request.GET.get("q", ""))
        rows = leaf_rows(variables.read_world(self.keeper))
        found = [row for row in rows if wanted in fold(row.name)]
        return Paginator(found, LEAVES_PER_PAGE).get_page(self.request.GET.get("page"))
