from typing import Any

from django.core.management import BaseCommand, CommandError
from django.utils.translation import gettext as _

from loreweaver.doctor import examine


class Command(BaseCommand):
    help = "Checks the data folder, the database, Redis, the sandbox, and each model by a short exchange."

    def handle(self, *args: Any, **options: Any) -> None:
        failures = 0
        for finding in examine():
            mark = self.style.SUCCESS("ok  ") if finding.is_well else self.style.ERROR("FAIL")
            self.stdout.write(f"{mark} {finding.part}: {' '.join(finding.text.split())}")
            failures += not finding.is_well
        if failures:
            raise CommandError(_("Problems found: %(count)d.") % {"count": failures})
