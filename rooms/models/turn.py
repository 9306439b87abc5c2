import json

from django.db import models
from django.utils.translation import gettext_lazy as _

from cards.macros import name_user
from rooms.fields import JSONTextField
from rooms.frames import encode
from rooms.models.room import Room
from rooms.models.seat import MAX_NAME, Seat


class Turn(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued", _("queued")
        RUNNING = "running", _("running")
        DONE = "done", _("done")
        FAILED = "failed", _("failed")
        CANCELLED = "cancelled", _("cancelled")
        UNDONE = "undone", _("undone")

    OPEN = (Status.QUEUED, Status.RUNNING)
    IN_TRANSCRIPT = (Status.DONE, Status.FAILED, Status.CANCELLED)

    room = models.ForeignKey(Room, models.CASCADE, related_name="turns", verbose_name=_("room"), db_index=False)
    number = models.PositiveIntegerField(_("turn"))
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    seat = models.ForeignKey(Seat, models.SET_NULL, null=True, related_name="turns", verbose_name=_("seat"))
    actor = models.CharField(_("player"), max_length=MAX_NAME)
    text = models.TextField(_("input"))
    table_rolls = models.TextField(_("rolled by hand"), blank=True)
    reply = models.TextField(_("reply"), blank=True)
    failure = models.TextField(_("cause of failure"), blank=True)
    warnings = JSONTextField(_("warnings"), default=list)
    # What takes this turn's changes back: see `rooms.variables.patches`.
    undo_patch = JSONTextField(default=list)
    # A running turn belongs to the process that claimed it, for as long as that keeps renewing the lease.
    lease_until = models.DateTimeField(null=True)
    input_tokens = models.PositiveIntegerField(_("tokens in"), default=0)
    cached_tokens = models.PositiveIntegerField(_("of which cached"), default=0)
    output_tokens = models.PositiveIntegerField(_("tokens out"), default=0)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        verbose_name = _("turn")
        verbose_name_plural = _("turns")
        constraints = [
            models.UniqueConstraint(fields=["room", "number"], name="turns_are_numbered_per_room"),
            models.UniqueConstraint(fields=["room"], condition=models.Q(status="running"), name="one_running_turn"),
        ]
        indexes = [models.Index(fields=["status", "room", "number"], name="turns_by_status")]

    def __str__(self) -> str:
        return f"#{self.number}"


class Event(models.Model):
    """A frame that every socket of the room must get, numbered so that a missed one can be fetched."""

    class Kind(models.TextChoices):
        # The transcript.
        STORY = "story"
        # Its first line, in which {{user}} waits for whoever takes the first seat.
        OPENING = "opening"
        # Takes lines out of the transcript, for a client that resumes.
        RETRACTION = "retraction"
        # Meant for those connected at the time.
        PASSING = "passing"

    TRANSCRIPT = (Kind.STORY, Kind.OPENING)

    room = models.ForeignKey(Room, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveBigIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    turn_number = models.PositiveIntegerField(null=True)
    keepers_only = models.BooleanField(default=False)
    # JSON, as it is sent.
    frame = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "seq"], name="events_are_numbered_per_room")]

    def __str__(self) -> str:
        return str(self.seq)

    def text(self, user: str) -> str:
        if self.kind != self.Kind.OPENING:
            return self.frame
        frame = json.loads(self.frame)
        return encode(frame | {"text": name_user(frame["text"], user)})


class TurnTrace(models.Model):
    """See `rooms.turn.records`, which writes and reads these."""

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
