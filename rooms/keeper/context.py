"""A turn in play: what it has done so far, with the sandbox that runs its scripts and its cards' schemas."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from itertools import chain
from typing import Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cards.prompt.sealed import SealedLore
from cards.replies.calls import WrittenCall
from cards.scripts.regexes import Presenter
from cards.scripts.schemas import SchemaGuard
from hooks.api.effects import Effects
from hooks.api.events import CommandCall, Event, StepName
from hooks.api.host import Clock, Host
from hooks.api.trace import ToolOutcome, ToolStep
from hooks.base.errors import Refusal
from hooks.base.paths import Path, Write
from hooks.base.text import find_by_name
from hooks.session.hook_session import HookSession
from rooms.game import clock
from rooms.game.lines import LineKind
from rooms.game.people import find_person
from rooms.keeper.pending import PendingTurn
from rooms.keeper.snapshot import Participant
from rooms.llm.narrator import ToolCall


class CommandFailure(Exception):
    """A script's command did not run to its end. The trace says why."""


class TurnContext:
    """Use it with `async with`. `tools` gives the arguments of each tool, for warnings about guards."""

    def __init__(self, pending: PendingTurn, tools: Mapping[str, Sequence[str]]) -> None:
        snapshot = pending.snapshot
        self.pending, self.snapshot, self.tools = pending, snapshot, tools
        # The step that the model is being asked.
        self.step: StepName = "narration"
        host = Host(
            locale=snapshot.locale,
            pace=snapshot.pace,
            throw_dice=pending.throw_dice,
            clock=lambda: Clock(pending.world.clock, clock.moment_of(pending.world.clock).minutes),
            read_span=clock.read_delta,
            advance_face=clock.advance,
            tools=tools,
        )
        variables = snapshot.variables(snapshot.world)
        self.session = HookSession(snapshot.scripts, variables, pending.trace, snapshot.seed, snapshot.now_ms, host)
        self.schemas = SchemaGuard(snapshot.card_scripts, self.session)
        self.presenter = Presenter(snapshot.card_scripts, snapshot.scene(snapshot.world), self.session)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.pending.offenders |= self.session.offenders
        self.sealed_session.close()
        await self.session.__aexit__(*exception)

    async def fire(self, event: Event) -> Effects:
        effects = await self.session.fire(event)
        self.pending.keep(effects)
        return effects

    async def run_command(self, line: str, sender: Participant) -> Effects:
        if not (command := self.snapshot.command_in(line)):
            message = _("No running script has the command %(name).40s any more.") % {"name": line.split()[0]}
            self.pending.trace.warn(message, code="no_command", event="command")
            raise CommandFailure
        name, text = command
        script, _declaration = self.snapshot.declared.commands[name]
        effects = await self.session.dispatch(CommandCall(called=name, text=text, player=sender.player), script)
        if effects is None:
            raise CommandFailure
        self.pending.keep(effects, source=name)
        return effects

    def trace_call(self, call: ToolCall, outcome: ToolOutcome, result: str, quote: str | None = None) -> None:
        self.pending.trace.add(ToolStep(call.name, call.arguments, outcome, result, quote, event=self.step))

    def is_parroted(self, call: WrittenCall) -> bool:
        """Whether a player wrote the call, which must then not run. Keepers are warned."""
        texts = [line.whole_text for line in chain(*self.snapshot.spoken_lines()) if line.kind == LineKind.INPUT]
        texts += [one.description for one in self.snapshot.party]
        if found := any(map(call.is_in, texts)):
            message = _("The model repeated a tool call that a player wrote, so it did not run: %(call).200s")
            self.pending.trace.warn(message % {"call": call.source}, code="written_call", event="model")
        return found

    @property
    def sealed_lore(self) -> SealedLore:
        """Without the referee, nothing is sealed."""
        return SealedLore(self.snapshot.cards, self.pending.world.revealed if self.snapshot.is_refereed else None)

    @cached_property
    def sealed_session(self) -> HookSession:
        """Sealed templates get an interpreter of their own, since whatever they define or inject stays in it."""
        session = self.session
        apart = HookSession([], session.variables, session.trace, session.seed, session.now_ms, session.host)
        apart.player, apart.writes = session.player, list(session.writes)
        return apart

    @asynccontextmanager
    async def trial(self) -> AsyncIterator[PendingTurn]:
        """The block plays on a blank turn. Its edits join the real one unless it refuses, and its lines never do."""
        real, first_step, writes = self.pending, len(self.pending.trace.steps), len(self.session.writes)
        self.pending = trial = PendingTurn(real.snapshot, real.trace, throw_dice=real.throw_dice)
        trial.world = real.world.copy()
        try:
            yield trial
        except Refusal:
            real.trace.roll_back(first_step, _("rolled back, because the call was refused"))
            await self.session.forget_writes_after(writes)
            raise
        finally:
            self.pending = real
        for edit in trial.edits:
            if not edit.is_panel:
                real.edit(edit)
        real.changes += trial.changes
        real.advances += trial.advances

    @property
    def everyone(self) -> list[Participant]:
        """Those at the table, and then the creatures as they now stand."""
        creatures = self.pending.world.creatures.items()
        return [*self.snapshot.participants, *(Participant(one["name"], of) for of, one in creatures)]

    def find(self, name: str) -> Participant:
        """By id, or as `find_person` does."""
        everyone = self.everyone
        by_id = next((one.name for one in everyone if name == one.id), name)
        wanted = name if any(name == one.name for one in everyone) else by_id
        return find_person(wanted, {one: one.names for one in everyone}, self.snapshot.world.names_used)

    def player_called(self, name: str) -> Participant | None:
        with suppress(Refusal):
            return found if (found := self.find(name)) in self.snapshot.party else None
        return None

    def owner_of(self, path: Path, named: str = "") -> str | None:
        """Whose value the model means: the named character's or, for a variable of each, the acting one's."""
        world, actors = self.pending.world, {actor.id for actor, _text in self.snapshot.inputs}
        if named:
            # Models name whoever acts even for the room's variables, but a value on that sheet comes first.
            sheet = find_by_name(named, self.everyone, lambda one: one.name)
            is_rooms = world.declared(path) and not (sheet and world.has(path, sheet.id))
            return None if is_rooms else self.find(named).id
        if world.has(path) or not world.declared(path, self.snapshot.actor.id):
            return None
        if len(actors) > 1:
            raise Refusal(gettext_lazy("Each character has a value of that name. Use a tool, and say whose with “of”."))
        return self.snapshot.actor.id

    async def write_for_model(self, write: Write) -> None:
        """Unlike a script's or a human keeper's, it has to pass the variable's `writers` and the cards' schemas."""
        world = self.pending.world
        if (declared := world.target_of(write)) and declared.writers == "hooks":
            raise Refusal(gettext_lazy("Only the game's rules can change %(name)s."), name=declared.id)
        if declared or write.of is not None:
            self.pending.write(write)
            return
        for plain_write in await self.schemas.check(world.tree, write):
            self.pending.write(plain_write)
