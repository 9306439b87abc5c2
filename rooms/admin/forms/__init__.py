"""One form for each thing that a keeper can do on a room's live pages. The page names the one it sends in `do`."""

from functools import partial
from typing import Any

from django.core.exceptions import BadRequest
from django.forms import BooleanField, CharField, IntegerField
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from rooms.actions import (
    cards,
    characters,
    inputs,
    memory,
    messages,
    openings,
    rooms,
    safety,
    scripts,
    sheets,
    turns,
    variables,
)
from rooms.admin.forms import content, room, story, values
from rooms.admin.forms.base import RoomForm, SeenField, button
from rooms.game.people import MAX_NAME
from rooms.store.members import Member

REGEX = {"import_id": IntegerField(), "rule_id": CharField(strip=False)}
EXPOSURE = {"prefix": CharField(), "shown": BooleanField(required=False)}

FORMS: dict[str, type[RoomForm]] = {
    "open_table": room.OpenTable,
    "invite": room.Invite,
    "reissue_link": room.ReissueLink,
    "remove_seat": button(
        rooms.remove_seat, _("The seat is removed, and its link no longer works."), seat_id=IntegerField()
    ),
    "open_link": room.OpenLink,
    "revoke_link": button(
        rooms.revoke_room_link,
        _("The room's link no longer works. Those who came by it keep their seats."),
        seen=CharField(),
    ),
    "make_character": button(
        characters.make_character,
        _("%(name)s is free to claim. Open the sheet to fill it in."),
        name=CharField(label=_("A character for a player to claim"), max_length=MAX_NAME),
    ),
    "delete_character": button(
        characters.delete_character, _("The character is deleted."), character_id=IntegerField()
    ),
    "add_creatures": button(
        sheets.add_creatures,
        name=CharField(label=_("A new creature")),
        count=IntegerField(label=_("How many"), min_value=1, initial=1),
        stats=CharField(label=_("Numbers, as in hp=11 ac=13"), required=False),
    ),
    "change_creature": button(
        sheets.change_creature, name=CharField(label=_("Creature")), stats=CharField(label=_("Change, as in hp-3"))
    ),
    "remove_creature": button(sheets.remove_creature, name=CharField()),
    "settings": room.Settings,
    "branch": room.Branch,
    "add_keeper": button(rooms.add_keeper, username=CharField(label=_("Username"))),
    "remove_keeper": room.RemoveKeeper,
    "upload_card": content.UploadCard,
    "pick_card": content.PickCard,
    "remove_card": button(cards.remove_card, name=CharField(strip=False), seen=IntegerField()),
    "choose_opening": content.ChooseOpening,
    "start_chapter": button(cards.start_chapter, name=CharField(strip=False)),
    "begin": button(openings.begin, _("The AI Keeper is opening the story.")),
    "show_status": content.ShowStatus,
    "regex_on": button(partial(cards.switch_regex, on=True), _("The regex script is switched on."), **REGEX),
    "regex_off": button(partial(cards.switch_regex, on=False), _("The regex script is switched off."), **REGEX),
    "upload_schema": content.UploadSchema,
    "enable_skill": content.EnableSkill,
    "disable_skill": button(scripts.disable_skill, slug=CharField()),
    "switch_script": button(scripts.switch_script, script_id=IntegerField(), on=BooleanField(required=False)),
    "declare": values.Declare,
    "set_variable": values.SetVariable,
    "expose_variable": button(partial(variables.expose, target="variable"), version=CharField(), **EXPOSURE),
    "delete_variable": button(
        variables.delete_variable, _("%(name)s is deleted."), name=CharField(), version=CharField()
    ),
    "add_value": values.AddValue,
    "set_leaf": values.SetLeaf,
    "expose_leaf": button(partial(variables.expose, target="tree"), seen=SeenField(), **EXPOSURE),
    "delete_leaf": button(
        partial(variables.write_variable, op="delete", target="tree"),
        _("%(name)s is deleted."),
        name=CharField(),
        seen=SeenField(),
    ),
    "expose_branch": values.ExposeBranch,
    "set_clock": values.SetClock,
    "speak": story.Speak,
    "edit_reply": story.EditReply,
    "show_handout": story.ShowHandout,
    "show_picture": story.ShowPicture,
    "add_limit": button(safety.add_limit, topic=CharField(label=_("A new limit"))),
    "remove_limit": button(safety.remove_limit, topic=CharField()),
    "take_back_handout": button(messages.take_back_handout, _("The handout is taken back."), key=CharField()),
    "recap": story.Recap,
    "start_round": button(inputs.go_on, _("The round is being played.")),
    "undo": button(
        turns.undo,
        turn=IntegerField(),
        count=IntegerField(label=_("Turns to take back"), min_value=1, max_value=100_000),
    ),
    "retry": story.Retry,
    "reword": button(turns.reword, turn=IntegerField(), wording=IntegerField(required=False)),
    "cancel": button(turns.cancel, _("The turn is cancelled."), turn=IntegerField()),
    "pin_fact": button(memory.pin_fact, _("The fact is pinned."), text=CharField(label=_("A new fact"))),
    "correct_entry": story.CorrectEntry,
    "remove_entry": button(memory.remove_entry, _("The entry is removed."), key=CharField()),
    "change_item": story.ChangeItem,
    "set_alarm": button(
        variables.set_alarm,
        _("The deadline is set."),
        at=CharField(label=_("When, as in 23:00 or +2h")),
        note=CharField(label=_("What happens then")),
    ),
    "remove_alarm": button(variables.remove_alarm, _("The deadline is removed."), key=CharField()),
    "correct_fact": story.CorrectFact,
    "unpin_fact": button(memory.unpin_fact, _("The fact is unpinned."), fact_id=IntegerField()),
}


def make_form(name: str, request: HttpRequest, keeper: Member, **options: Any) -> RoomForm:
    if name not in FORMS:
        raise BadRequest("The room page has no such form.")
    return FORMS[name](request, keeper, auto_id=f"{name}-%s", **options)
