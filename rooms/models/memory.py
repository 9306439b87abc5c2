from django.db import models
from django.utils.translation import gettext_lazy as _

from rooms.models.room import Room

MAX_FACT_LENGTH = 500
MAX_FACTS = 500


class Fact(models.Model):
    """Something that the AI Keeper must not forget. Players never see these."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="facts", verbose_name=_("room"))
    text = models.CharField(_("fact"), max_length=MAX_FACT_LENGTH)
    # Empty if a human keeper pinned it.
    turn_number = models.PositiveIntegerField(_("pinned in turn"), null=True, blank=True)

    class Meta:
        verbose_name = _("pinned fact")
        verbose_name_plural = _("pinned facts")
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class Summary(models.Model):
    """The story up to a turn, made only from what players saw. Earlier ones are kept for `.undo`."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="summaries", db_index=False)
    through = models.PositiveIntegerField(_("up to turn"))
    # The turn that it was made after. Undoing that turn takes the summary back too.
    made_after = models.PositiveIntegerField()
    text = models.TextField(_("summary"))
    input_tokens = models.PositiveIntegerField(default=0)
    cached_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["-through"]
        constraints = [models.UniqueConstraint(fields=["room", "through"], name="one_summary_per_turn")]

    def __str__(self) -> str:
        return self.text
