"""The story, its turns, and what the AI Keeper remembers."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.forms import BooleanField, CharField, ChoiceField, FileField, IntegerField
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from hooks.admin.base import TextField
from hooks.base.request_slots import wait_without_slot
from rooms.actions import Answer, inputs, memory, messages, recaps, rounds, safety, sheets, turns
from rooms.admin.forms.base import ROW, RoomForm, action_form, button, register
from rooms.models import Character, Seat

BLANK = ("", _("Choose…"))
WORDS = TextField(label=_("Your words"), widget=forms.Textarea({"rows": 2}))
TURNS_TAKEN_BACK = IntegerField(label=_("Turns to take back"), min_value=1, max_value=100_000)

button("go_on", rounds.go_on, _("The turn is queued."), seen=IntegerField(), last_turn=IntegerField())
button("undo", turns.undo, turn=IntegerField(), count=TURNS_TAKEN_BACK)
button("reword", turns.reword, turn=IntegerField(), wording=IntegerField(required=False))
button("cancel", turns.cancel, turn=IntegerField())
button("retry", turns.retry, turn=IntegerField())
button("edit_reply", messages.edit_reply, **ROW)
button("take_back_handout", messages.take_back_handout, _("The handout is taken back."), key=CharField())
button("add_limit", safety.add_limit, topic=CharField(label=_("A new limit")))
button("remove_limit", safety.remove_limit, topic=CharField())
button("pin_fact", memory.pin_fact, _("The fact is pinned."), text=CharField(label=_("A new fact")))
button("correct_fact", memory.correct_fact, _("The fact is corrected."), **ROW | {"key": IntegerField()})
button("unpin_fact", memory.unpin_fact, _("The fact is unpinned."), key=IntegerField())
button("correct_entry", memory.write_entry, **ROW)
button("remove_entry", memory.remove_entry, _("The entry is removed."), key=CharField())


@action_form("speak", text=WORDS, to=forms.RegexField(r"\A(story|keeper|table|[0-9]{1,18})\Z"))
def speak(form: RoomForm, text: str, to: str) -> Answer:
    """One box, and a button for each audience, so that no earlier choice can send a secret to the wrong one."""
    if to == "keeper":
        return messages.leave_note(form.keeper, text)
    if to.isdecimal():
        messages.whisper(form.keeper, int(to), text)
        return Answer(gettext("Your whisper is sent."))
    say = inputs.narrate if to == "story" else messages.talk
    say(form.keeper, text)
    return Answer(gettext("Your words go to the table."))


class ShowForm(RoomForm):
    show: Callable[..., Answer]

    def prepare(self) -> None:
        seats = self.room.seats.filter(role=Seat.Role.PLAYER).select_related("character")
        players = [(seat.number, seat.speaker) for seat in seats]
        # The form is reset once it is sent. If it then stood on a real choice, a second Enter would show that.
        self.fields["to"] = ChoiceField(label=_("For"), choices=[BLANK, ("everyone", _("everyone")), *players])

    def act(self, to: str, **fields: Any) -> Answer:
        return self.show(self.keeper, to=[] if to == "everyone" else [int(to)], **fields)


@register("show_picture")
class ShowPicture(ShowForm):
    file = FileField(label=_("Picture"))
    title = CharField(label=_("A title, if you like"), required=False)
    show = staticmethod(messages.show_picture)


@register("show_handout")
class ShowHandout(ShowForm):
    show = staticmethod(messages.show_handout)

    def prepare(self) -> None:
        self.titles = [(one.handout.title, one.handout.title) for one in messages.list_handouts(self.keeper)]
        self.fields["title"] = ChoiceField(label=_("Handout"), choices=[BLANK, *self.titles])
        super().prepare()


@action_form("recap", for_all=BooleanField(required=False))
def give_recap(form: RoomForm, for_all: bool) -> None:
    recap = recaps.recap(form.keeper, for_all=for_all)
    answer = recap if isinstance(recap, Answer) else wait_without_slot(recap)
    if for_all:
        form.tell(_("The table has been given a recap."))
    else:
        form.shown_once = {"recap": answer.message}


@register("change_item")
class ChangeItem(RoomForm):
    item = CharField(label=_("Item"))
    count = IntegerField(label=_("How many, or minus so many"), initial=1)

    def prepare(self) -> None:
        in_play = self.room.characters.filter(Character.IN_PLAY)
        self.fields["owner"] = forms.ModelChoiceField(in_play, label=_("Character"), empty_label=None)
        self.order_fields(["owner"])

    def act(self, owner: Character, item: str, count: int) -> Answer:
        return sheets.change_item(self.keeper, owner.number, item, count)
