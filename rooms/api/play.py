"""The story and the table. A player's seat may use as much of this as it could in the chat."""

from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, ChoiceField, DictField, IntegerField, ListField

from hooks.base.errors import Refusal
from hooks.base.request_slots import wait_without_slot
from rooms.actions import Answer, inputs, messages, rounds, safety, watching
from rooms.api.base import RoomView
from rooms.api.routing import delete, get, patch, post, put, with_fields
from rooms.api.shapes import EARLIER_TEXT, AnswerSerializer, Shape, inline, seat_ids, texts
from rooms.commands.running import run_command
from rooms.game.audience import KEEPERS
from rooms.keeper.blocks import stored_handout
from rooms.models import Room
from rooms.story.frames import frame_of, with_urls

SENDERS = {"talk": messages.talk, "narrate": inputs.narrate, "note": messages.leave_note}


class MessageSerializer(Shape):
    mode = ChoiceField(["act", "whisper", "secret", *SENDERS], default="act", help_text="As in the message box.")
    text = CharField(help_text="It is never read as a command.")
    to = IntegerField(required=False, help_text="For a whisper, the seat's id.")
    companions = seat_ids(help_text="Seats that share a secret action.")
    id = CharField(required=False, max_length=64, help_text="If the seat has sent this id before, nothing happens.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Ignoring a `to` would send private words to everyone."""
        if ("to" in attrs) != (attrs["mode"] == "whisper"):
            raise Refusal(_("A whisper needs “to”, and no other message takes it."))
        if "companions" in attrs and attrs["mode"] != "secret":
            raise Refusal(_("Only a secret action takes “companions”."))
        return attrs


class TranscriptSerializer(Shape):
    results = ListField(source="frames", child=DictField(), help_text="Frames, as on the websocket.")
    has_earlier = BooleanField()


class Story(RoomView):
    @post("commands/", gives=AnswerSerializer)
    @with_fields(
        text=CharField(help_text="As in the chat. `.help` lists the commands."),
        file=serializers.FileField(required=False, allow_empty_file=True, help_text="For `.import` and `.show`."),
    )
    def run_dot_command(self) -> object:
        answer = run_command(self.member, self.given["text"], self.given.get("file"))
        return answer if isinstance(answer, Answer) else wait_without_slot(answer)

    @post("messages/", takes=MessageSerializer)
    def act_talk_whisper_narrate_or_leave_note(self) -> None:
        """Acting needs a seat. Narrating and notes are for keepers. The answer does not wait for the turn."""
        member, given = self.member, self.given
        mode, text = given["mode"], given["text"]
        if mode == "act":
            inputs.act(member, text, given.get("id"))
            return
        with inputs.admitting(member, given.get("id")) as sender:
            if sender and mode == "whisper":
                messages.whisper(sender, given["to"], text)
            elif sender and mode == "secret":
                inputs.act_in_secret(sender, text, given.get("companions", ()))
            elif sender:
                SENDERS[mode](sender, text)

    @patch("messages/<str:key>/", gives=OpenApiTypes.OBJECT)
    @with_fields(text=CharField(), was=EARLIER_TEXT)
    def edit_reply_by_frame_id(self, key: str) -> object:
        reply = messages.edit_reply(self.keeper, self.given.get("text", ""), key, self.given.get("seen")).value
        return frame_of(reply, watching.user_of(self.member))

    @delete("messages/<str:key>/")
    def take_back_handout_by_frame_id(self, key: str) -> None:
        messages.take_back_handout(self.member, key)

    @get("transcript/", gives=TranscriptSerializer)
    @with_fields(
        before=IntegerField(min_value=0, default=2**53, help_text="The `seq` of the oldest line you have."),
        ui=BooleanField(default=False, help_text="Also give inline `ui` frames and notices."),
    )
    def read_page_of_story(self) -> object:
        return watching.read_transcript(self.member, self.given["before"], with_ui=self.given["ui"])

    @get("transcript.md", gives={(200, "text/markdown"): str})
    def download_story(self) -> object:
        return watching.story_file(self.member)

    @get("pictures/<str:token>/", gives={(200, "image/webp"): bytes})
    def fetch_picture(self, token: str) -> object:
        """By the `url` in its frame."""
        return watching.fetch_picture(self.member, token)


class PaceSerializer(Shape):
    pace = ChoiceField(Room.Pace.choices)
    hours = serializers.FloatField(required=False, help_text="By post, how long a round or an ask waits.")


class RoundSerializer(PaceSerializer):
    due = CharField(required=False, help_text="By post, when this round stops waiting.")
    declared = texts(help_text="Who has acted or passed.")
    waiting = texts(help_text="Who has not, of those who are online or play by post.")


class TopicSerializer(Shape):
    topic = CharField(default="", allow_blank=True)


class HandoutTextSerializer(Shape):
    title = CharField()
    text = CharField()
    pictures = inline("PictureLink", url=CharField(), caption=CharField(), many=True)


class Table(RoomView):
    @get("state/", gives=OpenApiTypes.OBJECT)
    def read_state_frame(self) -> object:
        """It holds the values, sheet, sidebar and handouts that the seat may see."""
        return HttpResponse(watching.read_state(self.member), "application/json")

    @get("round/", gives=RoundSerializer)
    def read_pace_and_who_has_acted(self) -> object:
        return watching.read_round(self.member)

    @put("round/", takes=PaceSerializer, gives=RoundSerializer)
    def set_pace(self) -> object:
        rounds.set_pace(self.keeper, **self.given)
        return watching.read_round(self.member)

    @post("round/pass/")
    def do_nothing_in_this_round(self) -> None:
        rounds.pass_round(self.sender)

    @post("round/go/")
    def start_round_without_waiting(self) -> None:
        rounds.go_on(self.sender)

    @post("x/", takes=TopicSerializer)
    def use_x_card(self) -> None:
        """Stops the running turn, or covers the latest reply. You are not named."""
        safety.use_x_card(self.member, **self.given)

    @get("limits/", gives=inline("Limits", limits=texts(), avoided=texts()))
    def list_topics_that_the_story_avoids(self) -> object:
        """`avoided` has the X-card's topics, and only keepers get them."""
        return safety.read_limits(self.member)

    @post("limits/", takes=TopicSerializer)
    def add_limit_without_being_named(self) -> None:
        safety.add_limit(self.member, **self.given)

    @delete("limits/", takes=TopicSerializer)
    def remove_limit(self) -> None:
        safety.remove_limit(self.keeper, **self.given)

    @get("handouts/", gives=HandoutTextSerializer(many=True))
    def list_handouts_shown_or_not(self) -> object:
        user = watching.user_of(self.member)
        for handout in messages.list_handouts(self.member):
            stored = stored_handout(handout, user)
            pictures = with_urls(stored["details"]["pictures"], self.member.room.pk, KEEPERS)
            yield {"title": stored["details"]["handout"], "text": stored["text"], "pictures": pictures}

    @post("handouts/", gives=inline("Shown", title=CharField()))
    @with_fields(
        title=CharField(default="", help_text="Any part that fits only one handout, or a picture's title."),
        file=serializers.FileField(required=False, help_text="A picture, in place of a module's handout."),
        to=seat_ids(allow_empty=False, help_text="The ids of seats. Without it, everyone sees the handout."),
    )
    def show_handout_or_picture(self) -> object:
        keeper, title, to = self.keeper, self.given["title"], sorted(self.given.get("to", ()))
        if file := self.given.get("file"):
            return {"title": messages.show_picture(keeper, file, title, to).value}
        if not title:
            raise Refusal(_("Give a handout's title, or a picture's file."))
        return {"title": messages.show_handout(keeper, title, to).value}
