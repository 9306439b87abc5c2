"""The story, its turns, and what the AI Keeper remembers."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from hooks.admin.base import TextField
from hooks.base.request_slots import wait_without_slot
from rooms.actions import Answer, inputs, memory, messages, sheets, turns
from rooms.admin.forms.base import RoomForm, RowForm
from rooms.models import Character, Seat

BLANK = ("", _("Choose…"))


class Speak(RoomForm):
    """One box, and a button for each audience, so that no earlier choice can send a secret to the wrong one."""

    text = TextField(label=_("Your words"), widget=forms.Textarea({"rows": 2}))
    # A whisper's is the id of its seat.
    to = forms.RegexField(r"\A(story|keeper|table|[0-9]{1,18})\Z")

    def act(self, text: str, to: str) -> None:
        match to:
            case "story":
                inputs.narrate(self.keeper, text)
                self.tell(_("Your words go to the table."))
            case "keeper":
                messages.leave_note(self.keeper, text)
                self.tell(_("The Keeper will read it in its next turn."))
            case "table":
                messages.talk(self.keeper, text)
                self.tell(_("Your words go to the table."))
            case _:
                messages.whisper(self.keeper, int(to), text)
                self.tell(_("Your whisper is sent."))


class EditReply(RowForm):
    def act(self, key: str, text: str, seen: object) -> None:
        messages.edit_reply(self.keeper, text, key, was=str(seen))
        self.tell(_("The reply is changed."))


class ShowForm(RoomForm):
    def prepare(self) -> None:
        players = self.room.seats.filter(role=Seat.Role.PLAYER).values_list("number", "name")
        # The form is reset once it is sent. If it then stood on a real choice, a second Enter would show that.
        self.fields["to"] = forms.ChoiceField(label=_("For"), choices=[BLANK, ("everyone", _("everyone")), *players])

    def show(self, action: Callable[..., str], to: str, **fields: Any) -> None:
        title = action(self.keeper, to=[] if to == "everyone" else [int(to)], **fields)
        self.tell(_("“%(title)s” is shown.") % {"title": title})


class ShowPicture(ShowForm):
    file = forms.FileField(label=_("Picture"))
    title = forms.CharField(label=_("A title, if you like"), required=False)

    def act(self, **fields: Any) -> None:
        self.show(messages.show_picture, **fields)


class ShowHandout(ShowForm):
    def prepare(self) -> None:
        self.titles = [(one.handout.title, one.handout.title) for one in messages.list_handouts(self.keeper)]
        self.fields["title"] = forms.ChoiceField(label=_("Handout"), choices=[BLANK, *self.titles])
        super().prepare()

    def act(self, **fields: Any) -> None:
        self.show(messages.show_handout, **fields)


class Recap(RoomForm):
    for_all = forms.BooleanField(required=False)
    recap = ""

    def act(self, for_all: bool) -> None:
        recap = memory.recap(self.keeper, for_all=for_all)
        answer = recap if isinstance(recap, Answer) else wait_without_slot(recap)
        if for_all:
            self.tell(_("The table has been given a recap."))
        else:
            self.recap, self.is_shown_once = answer.message, True


class Retry(RoomForm):
    turn = forms.IntegerField()

    def act(self, turn: int) -> None:
        _new, warnings = turns.retry(self.keeper, turn)
        self.tell(_("The turn is being played again."), warnings)


class CorrectFact(RowForm):
    def prepare(self) -> None:
        self.fields["key"] = forms.IntegerField()

    def act(self, key: int, text: str, seen: object) -> None:
        memory.correct_fact(self.keeper, key, text, was=str(seen))
        self.tell(_("The fact is corrected."))


class CorrectEntry(RowForm):
    def act(self, key: str, text: str, seen: object) -> None:
        self.tell(_("“%(title)s” is in the journal.") % memory.write_entry(self.keeper, key, str(seen), text=text))


class ChangeItem(RoomForm):
    item = forms.CharField(label=_("Item"))
    count = forms.IntegerField(label=_("How many, or minus so many"), initial=1)

    def prepare(self) -> None:
        in_play = self.room.characters.filter(Character.IN_PLAY)
        self.fields["owner"] = forms.ModelChoiceField(in_play, label=_("Character"), empty_label=None)
        self.order_fields(["owner"])

    def act(self, owner: Character, item: str, count: int) -> None:
        self.tell(sheets.change_item(self.keeper, owner.number, item, count).message)
