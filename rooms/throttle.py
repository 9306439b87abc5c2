from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from rooms.errors import TooFast
from rooms.models import Allowance


def spend(key: str, per_minute: int, refusal: str) -> None:
    """Counts one more use of `key` in its current minute, or refuses."""
    now = timezone.now()
    current = Allowance.objects.filter(key=key, resets_at__gt=now)
    if current.filter(spent__lt=per_minute).update(spent=F("spent") + 1):
        return
    if current.filter(spent__gte=per_minute).exists():
        raise TooFast(refusal)
    Allowance.objects.update_or_create(key=key, defaults={"spent": 1, "resets_at": now + timedelta(minutes=1)})


def forget_lapsed_allowances() -> None:
    Allowance.objects.filter(resets_at__lte=timezone.now()).delete()
