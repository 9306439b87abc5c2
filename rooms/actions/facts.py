"""A human keeper's corrections to what the AI Keeper remembers."""

from django.utils.translation import gettext as _

from hooks.errors import Refusal
from hooks.values import clean_text
from rooms.changes import changing
from rooms.members import Member, require_keeper
from rooms.models import Fact
from rooms.models.memory import MAX_FACT_LENGTH, MAX_FACTS


def pin_fact(keeper: Member, text: str) -> Fact:
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        if change.room.facts.count() >= MAX_FACTS:
            raise Refusal(_("A room holds at most %(count)d pinned facts.") % {"count": MAX_FACTS})
        return change.room.facts.create(text=read_fact(text))


def correct_fact(keeper: Member, fact_id: int, text: str) -> None:
    require_keeper(keeper)
    keeper.room.facts.filter(pk=fact_id).update(text=read_fact(text))


def unpin_fact(keeper: Member, fact_id: int) -> None:
    require_keeper(keeper)
    keeper.room.facts.filter(pk=fact_id).delete()


def read_fact(text: str) -> str:
    fact = " ".join(clean_text(text).split())
    if not 1 <= len(fact) <= MAX_FACT_LENGTH:
        raise Refusal(_("A fact must have from 1 to %(limit)d characters.") % {"limit": MAX_FACT_LENGTH})
    return fact
