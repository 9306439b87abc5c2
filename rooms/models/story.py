"""The story: its messages and turns, their traces, and the summaries and recaps of them."""

from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from rooms.fields import AudienceField, JSONTextField
from rooms.game.lines import LineKind, TurnKind
from rooms.game.people import MAX_NAME
from rooms.models.room import Room


class MessageQuerySet(models.QuerySet["Message"]):
    def standing(self) -> Self:
        return self.filter(is_removed=False)

    def changed_since(self, event: int) -> Self:
        """Those that were there at that event, and have been edited or removed since."""
        return self.filter(seq__lte=event, changed_seq__gt=event)

    def with_turn_numbers(self) -> Self:
        return self.select_related("turn").defer("turn__undo_patch", "turn__warnings")


class Message(models.Model):
    """One thing that was said, rolled or shown in a room. Frames, prompts and downloads are all made from these."""

    Kind = LineKind
    INPUTS = (Kind.INPUT, Kind.COMMAND, Kind.DICTATION, Kind.CUE, Kind.PICK)
    # A dictation's words come as the reply.
    UNSENT = (Kind.DICTATION, Kind.CUE, Kind.PICK)
    # A turn only passes these on. Undoing it leaves them, to be told again.
    FOR_NEXT_TURN = (Kind.HAND_ROLL, Kind.HAND_SHOWN, Kind.NOTE)
    HANDOUTS = (Kind.HANDOUT, Kind.HAND_SHOWN)

    room = models.ForeignKey(Room, models.CASCADE, related_name="messages", db_index=False)
    # Its place in the story, and the event in which it was last edited or removed. Both count the room's events.
    seq = models.PositiveBigIntegerField()
    changed_seq = models.PositiveBigIntegerField()
    # The id that clients know it by.
    key = models.CharField(max_length=40)
    turn = models.ForeignKey("Turn", models.CASCADE, null=True, related_name="messages", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    # The sender's `Seat.number`. That seat may have been removed since.
    seat_id = models.PositiveBigIntegerField(null=True)
    author = models.CharField(max_length=MAX_NAME, blank=True)
    audience = AudienceField(null=True)
    text = models.TextField(blank=True)
    # What the AI Keeper reads in place of `text`, such as a reply with its comments and markup.
    model_text = models.TextField(blank=True)
    # The rest of its body, such as a roll's faces or an emission's blocks.
    details = JSONTextField(default=dict)
    # It stays, so that a client which was away learns that it has gone.
    is_removed = models.BooleanField(default=False)

    objects = MessageQuerySet.as_manager()

    class Meta:
        verbose_name = _("message")
        verbose_name_plural = _("messages")
        ordering = ["seq", "id"]
        indexes = [
            models.Index(fields=["room", "seq"], name="messages_in_order"),
            models.Index(fields=["room", "changed_seq"], name="messages_by_change"),
            models.Index(fields=["turn", "room", "kind"], name="messages_by_turn"),
        ]

    def __str__(self) -> str:
        return self.key


class ModelUsage(models.Model):
    """The tokens that the model calls for one row took."""

    input_tokens = models.PositiveIntegerField(_("tokens in"), default=0)
    cached_tokens = models.PositiveIntegerField(_("of which cached"), default=0)
    output_tokens = models.PositiveIntegerField(_("tokens out"), default=0)

    class Meta:
        abstract = True


class Summary(ModelUsage):
    """The story up to a turn, as the AI Keeper remembers it. Earlier ones are kept for `.undo`."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="summaries", db_index=False)
    through = models.PositiveIntegerField(_("up to turn"))
    # The turn that it was made after. Undoing that turn takes the summary back too.
    made_after = models.PositiveIntegerField()
    text = models.TextField(_("summary"))
    # The same, made only from what everyone saw. Recaps draw on this one.
    public_text = models.TextField(blank=True)

    class Meta:
        ordering = ["-through"]
        constraints = [models.UniqueConstraint(fields=["room", "through"], name="one_summary_per_turn")]

    def __str__(self) -> str:
        return self.text


class Recap(ModelUsage):
    """A model's retelling of the story. Whoever would send the model the same story again gets this one."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="recaps", db_index=False)
    digest = models.CharField(max_length=64)
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["room", "digest"], name="recaps_by_story")]

    def __str__(self) -> str:
        return self.text


class Turn(ModelUsage):
    """One step of play. What was said in it is in its messages."""

    Kind = TurnKind

    class Status(models.TextChoices):
        QUEUED = "queued", _("queued")
        RUNNING = "running", _("running")
        DONE = "done", _("done")
        FAILED = "failed", _("failed")
        CANCELLED = "cancelled", _("cancelled")
        UNDONE = "undone", _("undone")

    OPEN = (Status.QUEUED, Status.RUNNING)
    UNFINISHED = (Status.FAILED, Status.CANCELLED)
    IN_TRANSCRIPT = (Status.DONE, *UNFINISHED)

    room = models.ForeignKey(Room, models.CASCADE, related_name="turns", verbose_name=_("room"), db_index=False)
    number = models.PositiveIntegerField(_("turn"))
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.ACTION)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    # The `Seat.number` of whoever acted first.
    seat_id = models.PositiveBigIntegerField(null=True)
    actor = models.CharField(_("player"), max_length=MAX_NAME)
    # Who sees what it brings, unless a message says otherwise.
    audience = AudienceField(null=True)
    failure = models.TextField(_("cause of failure"), blank=True)
    warnings = JSONTextField(_("warnings"), default=list)
    # What takes this turn's changes back: see `rooms.game.undo`.
    undo_patch = JSONTextField(default=list)
    # For a turn that was reworded: the numbers of the turns whose traces hold its wordings, and the place of its own
    # among them. A place past their end stands for new words.
    wordings = JSONTextField(default=list)
    wording = models.PositiveSmallIntegerField(default=0)
    # For a turn that is played again: where people have corrected it, the values from before it. It plays on those,
    # and its commit leaves the corrections standing.
    corrected = JSONTextField(default=list)
    # A running turn belongs to the process that claimed it, for as long as that keeps renewing the lease.
    lease_until = models.DateTimeField(null=True)
    # The event that ended it, so that a socket which missed the end can fetch it.
    ended_seq = models.PositiveBigIntegerField(null=True)
    # A turn that is played again keeps the time of its first try.
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        verbose_name = _("turn")
        verbose_name_plural = _("turns")
        constraints = [
            models.UniqueConstraint(fields=["room", "number"], name="turns_are_numbered_per_room"),
            models.UniqueConstraint(fields=["room"], condition=models.Q(status="running"), name="one_running_turn"),
        ]
        indexes = [
            models.Index(fields=["status", "room", "number"], name="turns_by_status"),
            models.Index(fields=["room", "ended_seq"], name="turns_by_end"),
        ]

    def __str__(self) -> str:
        return f"#{self.number}"

    @property
    def inputs(self) -> list[Message]:
        """For a list of turns, prefetch their messages."""
        return [message for message in self.messages.all() if message.kind in Message.INPUTS]

    @property
    def text(self) -> str:
        inputs = self.inputs
        return inputs[0].text if len(inputs) == 1 else "\n".join(f"{item.author}: {item.text}" for item in inputs)

    @property
    def starts_chapter(self) -> bool:
        return self.changes("chapter")

    def changes(self, part: str) -> bool:
        return any(path[0] == part for _kind, path, *_values in self.undo_patch)

    @property
    def wording_count(self) -> int:
        return max(len(self.wordings), self.wording + (self.status == self.Status.DONE))

    @property
    def can_be_reworded(self) -> bool:
        """If it is the latest turn. One that failed while it was being reworded still has its wordings."""
        has_wording = self.kind == self.Kind.ACTION and self.status in self.IN_TRANSCRIPT and self.wording_count > 0
        return has_wording and not self.is_covered

    @property
    def is_covered(self) -> bool:
        replies = self.messages.filter(kind=Message.Kind.REPLY)
        return any("covered" in details for details in replies.values_list("details", flat=True))

    @property
    def reply(self) -> str:
        return next((message.text for message in self.messages.all() if message.kind == Message.Kind.REPLY), "")


class TurnTrace(models.Model):
    """See `rooms.turn.traces`, which writes and reads these."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="trace")
    # The turn's room again, so that pruning need not walk all its turns.
    room = models.ForeignKey(Room, models.CASCADE, related_name="+")
    record = JSONTextField()
    # The TraceTexts that the record refers to.
    digests = JSONTextField(default=list)

    def __str__(self) -> str:
        return str(self.turn)


class TraceText(models.Model):
    """A text that traces share, such as a card's part of the prompt, stored once however many turns use it."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="trace_texts", db_index=False)
    digest = models.CharField(max_length=24)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "digest"], name="a_text_is_stored_once_per_room")]

    def __str__(self) -> str:
        return self.digest
