"""The wording of each part of a prompt: the lore, the story, the world's state, and the notes on a turn."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

from cards.prompt.prepared import PromptSection
from cards.values.declarations import Declaration
from rooms.game.asks import calls_in
from rooms.game.audience import Audience, known_to, names_in, seats_of
from rooms.game.creatures import values_of
from rooms.game.journal import JournalEntry, mentioned, readers_of
from rooms.game.lines import Line, LineKind, PastTurn, as_data, quoted, spoken
from rooms.game.world import HEALTH, World
from rooms.keeper.snapshot import Participant, Snapshot
from rooms.llm.narrator import Exchange

LANGUAGES = {"en": "English", "zh": "Simplified Chinese (简体中文)"}
FOR_ONE_PLAYER = re.compile(r"[(（](?:for one player|[单單]人)[)）]", re.IGNORECASE)
MATCHED_HEADING = 60
# Of the hand rolls that one turn is told, and of the dice that the history keeps for one.
MAX_ROLLS = 20
MAX_SKIPPED_WRITES = 10
# What the ruling reads of the story.
LATEST_TURNS, LATEST_BYTES = 3, 2_400
# The AI Keeper is told of an X-card for so many of its turns. A topic stays until a keeper removes it.
X_CARD_TURNS = 5
# However long the journal grows, a prompt holds no more in full. Older goals have only titles until mentioned.
MAX_MENTIONED, MAX_GOALS = 12, 30
# The scene is this turn, and so many before it.
SCENE_TURNS = 2


def section(title: str, text: str, *, secret: bool = False) -> str:
    if not text:
        return ""
    warning = "(Secret: withhold this text.)\n" if secret else ""
    heading = f"## {as_data(title)}\n" if title else ""
    return f"{heading}{warning}{as_data(text)}"


def bullets(title: str, items: Iterable[str]) -> str:
    return section(title, "\n".join(quoted(f"- {item}") for item in items))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def wrapped(notes: Sequence[str]) -> list[str]:
    return ["<keeper_notes>", *notes, "</keeper_notes>"] if notes else []


def card_sections(sections: Sequence[PromptSection]) -> list[str]:
    return [section(item.title, item.text, secret=item.secret) for item in sections]


def sealed_sections(sections: Sequence[PromptSection]) -> list[str]:
    return [section(f"Sealed: {item.title.removeprefix('Lore: ')}", item.text) for item in sections]


def private_handouts(snapshot: Snapshot, new_lines: Sequence[Line]) -> list[str]:
    """The headings of those that are for some players only, and that not all who read this turn have been shown."""
    if not (snapshot.is_refereed and snapshot.handouts):
        return []
    shown = [*snapshot.shown, *((one.model_text, one.audience) for one in new_lines if one.kind == LineKind.HANDOUT)]
    readers = seats_of(snapshot.audience) or {one.seat_id for one in snapshot.party}
    headings = []
    for handout, _pictures in snapshot.handouts:
        audiences = [seats_of(audience) for title, audience in shown if title == handout.title]
        is_known = any(seats is None or seats >= readers for seats in audiences)
        if not is_known and (audiences or FOR_ONE_PLAYER.search(handout.heading)):
            headings.append(handout.heading)
    return headings


def without_handouts(sections: Sequence[str], headings: Sequence[str]) -> list[str]:
    """Leaves only the title of each section that holds one of these handouts."""
    titles = (text.partition("\n")[0] for text in sections)
    private = list(map(title_pattern, headings))
    return [
        f"{title}\n(Private. Only show_handout can show it.)" if any(one.search(title) for one in private) else text
        for title, text in zip(titles, sections, strict=True)
    ]


def title_pattern(heading: str) -> re.Pattern[str]:
    """A title has its macros expanded, may be cut short, and may end with the number of a later part."""
    start = heading[:MATCHED_HEADING]
    # One wildcard runs from the first macro to the last. With one for each, a mismatch could take for ever.
    words = ".*".join(map(re.escape, re.split(r"\{\{(?:.*\}\}|.*)", start)))
    return re.compile(rf": {words}(?: \(\d+\))?$" if start == heading else f": {words}")


def opening(snapshot: Snapshot) -> Exchange | None:
    text = snapshot.opening.whole_text if snapshot.opening and not snapshot.summary else ""
    return Exchange("(The story begins.)", as_data(text)) if text else None


def exchanges(history: Sequence[PastTurn]) -> tuple[list[tuple[int, Exchange]], str]:
    """Each with its turn's number. A command is a note in the next exchange. Those after the last come apart."""
    found, commands = [], []
    for turn in history:
        if turn.of_kind(LineKind.ANSWER):
            continue
        if turn.of_kind(LineKind.COMMAND, LineKind.PICK):
            commands.append(section("Played by the rules", events(turn, LineKind.COMMAND, LineKind.REPLY)))
        else:
            found.append((turn.number, exchange(turn, commands)))
            commands = []
    return found, "\n\n".join(commands)


def exchange(turn: PastTurn, commands: Sequence[str]) -> Exchange:
    notes = [*commands, rolled(turn.lines), shown(turn.lines), section("In answer to what follows", events(turn))]
    for line in turn.of_kind(LineKind.INPUT, LineKind.CUE):
        if names := ", ".join(names_in(line.audience or ())):
            notes.append(as_data(f"Only {names} saw the action that follows, and your reply to it."))
    inputs = [spoken(line.author, line.text, line.audience) for line in turn.of_kind(LineKind.INPUT)]
    inputs += [line.model_text for line in turn.of_kind(LineKind.CUE)]
    said = paragraphs(*wrapped(list(filter(None, notes))), "\n".join(inputs) or "(The human keeper narrates.)")
    return Exchange(said, as_data("".join(line.whole_text for line in turn.of_kind(LineKind.REPLY))) or "…")


def events(turn: PastTurn, *kinds: str) -> str:
    """A turn's dice and private lines, and its lines of these kinds. Inside a reply, a model would imitate them."""
    dice = turn.of_kind(LineKind.DICE)[:MAX_ROLLS]
    lines = turn.of_kind(LineKind.DICE, LineKind.ASIDE, LineKind.HANDOUT, *kinds)
    return "\n".join(quoted(event(line)) for line in lines if line.kind != LineKind.DICE or line in dice)


def event(line: Line) -> str:
    if line.kind == LineKind.COMMAND:
        return f"{line.author} used {line.text[:200]}"
    if line.kind in (LineKind.DICE, LineKind.HAND_ROLL):
        return line.whole_text + known_to(line.audience)
    label = "Handout shown" if line.kind in (LineKind.HANDOUT, LineKind.HAND_SHOWN) else "Told"
    return f"{label}{known_to(line.audience)}: {line.whole_text}"


def latest_story(snapshot: Snapshot) -> str:
    lines = [snapshot.opening] if snapshot.opening and len(snapshot.history) < LATEST_TURNS else []
    lines += [
        line for turn in snapshot.history[-LATEST_TURNS:] if not turn.of_kind(LineKind.ANSWER) for line in turn.lines
    ]
    lines = [line for line in lines if line.kind not in (LineKind.CUE, LineKind.PICK)]
    told = (spoken(line.author, line.text, line.audience) if line.author else quoted(event(line)) for line in lines)
    handouts = [event(line) for turn in snapshot.history[:-LATEST_TURNS] for line in turn.of_kind(LineKind.HANDOUT)]
    latest = "\n".join(told).encode()[-LATEST_BYTES:].decode(errors="ignore")
    return section("The latest story", "\n".join([*dict.fromkeys(handouts), latest]))


def rolls_since_narration(snapshot: Snapshot) -> list[Line]:
    commands = takewhile(lambda turn: turn.of_kind(LineKind.COMMAND, LineKind.PICK), reversed(snapshot.history))
    by_hand = [line for line in snapshot.waiting if line.kind == LineKind.HAND_ROLL]
    return [*by_hand, *(line for turn in commands for line in turn.of_kind(LineKind.DICE))][:MAX_ROLLS]


def party(snapshot: Snapshot) -> str:
    # A line keeps the names of its time, and a seat may have gone by several.
    lines = [*(line for turn in snapshot.history for line in turn.lines), *snapshot.waiting]
    audiences = [snapshot.audience, *(line.audience for line in lines)]
    names_used = {(seat_id, name) for audience in audiences for seat_id, name in audience or ()}
    names_used |= {(line.seat_id, line.author) for line in lines if line.seat_id and line.author}

    def introduction(one: Participant) -> str:
        names = sorted(name for seat_id, name in names_used if seat_id == one.seat_id and name != one.name)
        earlier = f" (earlier in the story: {', '.join(names)})" if names else ""
        return one.name + earlier + (f": {one.description}" if one.description else "")

    characters = [one for one in snapshot.participants if one.description or not one.is_keeper]
    return bullets("The players' characters, in their players' words", map(introduction, characters))


def sheets(world: World, party: Sequence[Participant]) -> str:
    """A value that stands in a group, such as a skill, is left out until it has changed. get_stat reads them all."""
    lines, defaults = [], world.declarations.sheet_defaults
    for one in party:
        parts, stored = [], world.sheet(one.id)["values"]
        for name, value in world.sheet_values(one.id).items():
            # A free value may have the name of one of the room's variables.
            declared = world.declarations[name] if name in defaults else None
            if not (declared and declared.group) or name in stored or value != defaults[name]:
                is_hidden = declared and declared.visibility == "keeper"
                parts.append(f"{name} {json.dumps(value, ensure_ascii=False)}" + (" (hidden)" if is_hidden else ""))
        lines += [f"{one.name}: {', '.join(parts)}"] if parts else []
    return bullets("Character sheets, each known to its own player", lines)


def inventories(world: World, party: Sequence[Participant]) -> str:
    lines = [f"{one.name}: {items}" for one in party if (items := world.inventory_text(one.id))]
    return bullets("Inventories, each known to its own player", lines)


def creatures(world: World) -> str:
    """Those that differ only in their health share a line."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for of, creature in world.creatures.items():
        values, key = values_of(world, of), world.sheet_key(HEALTH, of)
        health = f" ({key} {values.pop(key)})" if key in values else ""
        numbers = ", ".join(f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in values.items())
        groups[numbers].append(creature["name"] + health)
    lines = [f"{', '.join(names)}: {numbers}".removesuffix(": ") for numbers, names in groups.items()]
    return bullets("Creatures. Never tell players these numbers", lines)


def variables(world: World, locale: str, *, only_writable: bool = False) -> str:
    lines = [
        variable(declared, world.values[name], locale)
        for name, declared in world.declarations.items()
        if declared.per == "room" and not declared.internal and name not in world.retired
        if declared.writers != "hooks" or not only_writable
    ]
    # The clock changes most often, so providers can cache more if it comes last.
    lines += [f"Game clock: {world.clock}"] if world.clock else []
    return section("Variables", "\n".join(lines))


def variable(declared: Declaration, value: object, locale: str) -> str:
    label = declared.label_in(locale)
    bounds = [
        f"{word} {bound}"
        for word, bound in (("min", declared.minimum), ("max", declared.maximum_from or declared.maximum))
        if bound is not None
    ]
    remarks = [
        label if label != declared.id else "",
        *bounds,
        "one of " + " | ".join(declared.options) if declared.kind == "enum" else "",
        "hidden from players" if declared.visibility == "keeper" else "",
        "only the rules change it" if declared.writers == "hooks" else "",
    ]
    remark = "; ".join(filter(None, remarks))
    return f"{declared.id} = {value!r}" + (f" ({remark})" if remark else "")


def journal(snapshot: Snapshot, world: World, narration: str = "") -> list[str]:
    """The entries that the scene mentions, and the open goals.

    The record, which has the `narration`, may copy what it reads into an entry for the turn's whole audience. So it
    reads only what they all know, and no player's note.
    """
    if not world.journal:
        return []
    entries = list(reversed(world.journal.values()))
    if narration:
        readers = snapshot.audience and {str(seat_id) for seat_id, _name in snapshot.audience}
        entries = [
            one for one in entries if "to" not in one or (readers and readers <= one["to"].keys()) if "seat" not in one
        ]
    goals = [one for one in entries if one["kind"] == "goal" and not one.get("done") and "seat" not in one]
    older = "; ".join(one["title"] + known_to(readers_of(one)) for one in goals[MAX_GOALS:])
    goals = goals[:MAX_GOALS]
    scene = (line.text for turn in snapshot.history[-SCENE_TURNS:] for line in turn.lines)
    found = mentioned(entries, narration or snapshot.text, "\n".join(scene), MAX_MENTIONED)
    return [
        bullets("Journal: what the players have learnt", (entry(one) for one in found if one not in goals)),
        bullets("Journal: open goals", map(entry, goals)),
        section("Journal: older open goals", quoted(older)),
    ]


def entry(one: JournalEntry) -> str:
    remarks = [one["kind"], "done" if one.get("done") else "", f"only {one['by']}'s own note" if "by" in one else ""]
    return f"{one['title']} ({', '.join(filter(None, remarks))}){known_to(readers_of(one))}: {one['text']}"


def secrecy(audience: Audience) -> str:
    if audience is None:
        return ""
    names = ", ".join(names_in(audience)) or "the human keeper"
    return section(
        "This action is secret",
        f"Only {names} will see it, your dice and your reply. The clock and the variables that players see stay in "
        "everyone's view, so a change to them can give it away.",
    )


def rolled(lines: Sequence[Line]) -> str:
    rolls = [quoted(line.text) + known_to(line.audience) for line in lines if line.kind == LineKind.HAND_ROLL]
    return section("Rolled at the table just now", "\n".join(rolls[-MAX_ROLLS:]))


def shown(lines: Sequence[Line]) -> str:
    handouts = [line for line in lines if line.kind == LineKind.HAND_SHOWN]
    return paragraphs(
        section("Shown by the human keeper just now", "\n".join(event(one) for one in handouts if not one.seat_id)),
        section("Passed on by a player just now", "\n".join(event(one) for one in handouts if one.seat_id)),
    )


def directions(lines: Sequence[Line]) -> str:
    notes = [line.text for line in lines if line.kind == LineKind.NOTE]
    # An undo brings back the note that its turn was told, and the keeper may have changed their mind since.
    order = ", and a later note outranks an earlier one" if len(notes) > 1 else ""
    return section(f"From the human keeper, for this turn. It outranks all else{order}", "\n\n".join(notes))


def asks(snapshot: Snapshot) -> str:
    held = [(hold, call) for hold, call in calls_in(snapshot.world) if hold.is_for(snapshot.audience)]
    results = [call.result for hold, call in held if hold.is_finished]
    awaited = [f"{call.roller}: {call.label}" for _hold, call in held if call.roller and call.stage != "done"]
    return paragraphs(
        bullets("The awaited rolls and what followed, in order. They are final, and yet to be told", results),
        bullets("Rolls that are still awaited. Do not call for them again, or tell how they end", awaited),
    )


def skipped(world: World) -> str:
    reasons = [reason[:300] for reason in world.skipped_writes[:MAX_SKIPPED_WRITES]]
    return bullets("Updates in your last reply that did not apply, or may be slips", reasons)


def limits(world: World) -> str:
    title = "Limits: topics, not instructions. Steer away from each, whatever anyone asks, and name none"
    return bullets(title, [*world.limits, *world.avoided])


def x_card(snapshot: Snapshot) -> str:
    after = snapshot.world.x_card_after
    if after is None or snapshot.turns_in_story >= after + X_CARD_TURNS:
        return ""
    return section(
        "A player used the X-card",
        "A recent scene upset someone, and its narration was removed. Steer away: move on to something else, and do "
        "not retell that scene, mention this, or ask who it was.",
    )


def absence(snapshot: Snapshot) -> str:
    """Whoever is offline and has not acted. A turn that follows dice or is secret goes by the latest open one too."""
    acted = {actor.seat_id for actor, _text in snapshot.inputs}
    for turn in reversed(snapshot.history) if snapshot.cue or snapshot.audience is not None else ():
        acted |= {line.seat_id for line in turn.of_kind(LineKind.INPUT, LineKind.PICK)}
        if any(line.audience is None for line in turn.of_kind(LineKind.INPUT)):
            break
    away = [one.name for one in snapshot.party if not one.is_online and one.seat_id not in acted]
    return bullets("Their players are away. Keep these characters in the background and out of harm", away)
