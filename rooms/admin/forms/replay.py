"""Playing a turn's scripts again, as they were or as the keeper has edited them."""

from django.utils.translation import gettext_lazy as _
from pydantic import JsonValue

from cards.values.literals import parse_data
from hooks.admin.base import ActionForm, CodeField
from hooks.base.errors import Refusal
from rooms.admin.inspector import current_scripts, effect_text, timeline
from rooms.admin.room_page import indented
from rooms.replay.recording import require_recording
from rooms.replay.rerun import replay
from rooms.store.members import Member


class ReplayForm(ActionForm):
    """Starts from the scripts as they were recorded or, with `?current` in the address, as the room has them now."""

    variables = CodeField("json", label=_("Variables at the turn's start"))
    events = CodeField(
        "json",
        label=_("Events"),
        help_text=_("If you edit these, they are fired as they stand, and the AI Keeper's calls do not run."),
    )

    def prepare(self) -> None:
        self.recording = require_recording(self.instance)
        recorded = self.recording.inputs
        self.initial = {name: indented(recorded[name]) for name in ("variables", "events")}
        current = {name: hook.source for name, hook in current_scripts(self.instance).items()}
        # Script names by field.
        self.names = {f"script-{number}": name for number, name in enumerate(recorded["sources"], 1)}
        self.edited_since = [
            name for name, source in recorded["sources"].items() if current.get(name, source) != source
        ]
        sources = recorded["sources"] | (current if "current" in self.request.GET else {})
        for key, name in self.names.items():
            self.fields[key] = CodeField("javascript", label=name, initial=sources[name])
        self.scripts = [self[key] for key in self.names]

    def act(self, **texts: str) -> None:
        self.result = result = replay(
            Member(self.instance.room, self.account),
            self.instance,
            sources={name: texts[key] for key, name in self.names.items()},
            variables=self.edited("variables"),
            events=self.edited("events"),
        )
        names = self.recording.names
        self.moments = timeline(result.steps, names)
        self.differences = [vars(one) | {"text": effect_text(one.outcome.value, names)} for one in result.differences]
        failures = [outcome for outcome in result.replayed if outcome.line]
        for key, name in self.names.items():
            line = next((outcome.line for outcome in failures if outcome.script == name), "")
            self.fields[key].widget.attrs["data-error-line"] = line

    def edited(self, name: str) -> JsonValue:
        """None stands for what was recorded."""
        try:
            # An emptied field is an edit too, and must not pass for none.
            return parse_data(self.cleaned_data[name].strip() or '""') if name in self.changed_data else None
        except Refusal as refusal:
            raise Refusal(f"{self[name].label}: {refusal}") from refusal
