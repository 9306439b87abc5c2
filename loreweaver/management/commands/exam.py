import asyncio
import signal
import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from loreweaver.management.commands.hooks import prepare_database
from rooms.exam.running import Exam, exam_lines, run_exam
from rooms.llm.narrator import Endpoint
from rooms.models.profile import ModelProfile, default_endpoint


class Command(BaseCommand):
    help = "Tells whether a model can run a game, by asking it to rule on, narrate and record set situations."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("profile", nargs="?", help="A model profile's name. Without one, the default model.")
        parser.add_argument("--short", action="store_true", help="Ask every fifth situation.")
        parser.add_argument("--held-out", action="store_true", help="Ask the third that prompts were not tuned on.")
        parser.add_argument("--referee", choices=["on", "off"], default="on", help="Turn it off to compare.")
        parser.add_argument("--answers", action="store_true", help="Print what the model answers.")
        parser.add_argument("--child", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, profile: str | None, referee: str, **options: Any) -> None:
        try:
            if options["child"]:
                self.run_here()
            else:
                asyncio.run(self.relay(Exam(endpoint=find_endpoint(profile), referee=referee == "on", **options)))
        except (Refusal, DatabaseError) as error:
            raise CommandError(error) from None

    async def relay(self, exam: Exam) -> None:
        async for line in exam_lines(exam):
            self.stdout.write(line)

    def run_here(self) -> None:
        """This is the process that `exam_lines` starts."""
        # Only an orderly exit deletes the scratch folder.
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(1))
        prepare_database()
        for line in run_exam(Exam.model_validate_json(sys.stdin.read())):
            self.stdout.write(line)


def find_endpoint(name: str | None) -> Endpoint:
    if name:
        profiles = {profile.name: profile for profile in ModelProfile.objects.all()}
        if name not in profiles:
            message = _("No model profile is called “%(name)s”. These exist: %(names)s.")
            raise Refusal(message, name=name, names=", ".join(profiles) or "-")
        return profiles[name].endpoint
    if endpoint := default_endpoint():
        return endpoint
    raise Refusal(_("No default model is set. Name a model profile, or set TRPG_LLM__CHAT_MODEL."))
