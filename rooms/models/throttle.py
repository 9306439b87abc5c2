from django.db import models


class Allowance(models.Model):
    """How often something was done in the current minute. In the database, so it holds across processes."""

    key = models.CharField(max_length=200, primary_key=True)
    spent = models.PositiveIntegerField()
    resets_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
