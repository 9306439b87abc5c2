"""What the model reads in each step of a turn. The briefs and the worked examples are files in prompt/."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import chain, zip_longest
from string import Template
from typing import Any

import yaml

from cards.prompt.compose import Composed
from hooks.api.events import StepName
from hooks.api.tool_schemas import Example
from rooms.game.lines import as_data
from rooms.keeper import prompt
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt import wording
from rooms.keeper.prompt.layout import EVENT_PARTS, NARRATION, ORDER_PARTS, RECORD, RULING, TurnStep
from rooms.keeper.prompt.wording import LANGUAGES
from rooms.keeper.quotes import clauses_with_amounts
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.registry import tool_specs
from rooms.llm.narrator import Exchange, JsonRequest, ToolResult, ToolSpec

FOLDER = files(prompt)
BRIEFS = {step: Template((FOLDER / f"{step}.md").read_text("utf-8").strip()) for step in (RULING, NARRATION, RECORD)}
EXAMPLES = {
    tool: list(map(Example.model_validate, examples))
    for tool, examples in yaml.safe_load(FOLDER.joinpath("examples.yaml").read_text("utf-8")).items()
}
# The narrator's duties, which fill in its brief.
WITH_TOOLS = {
    "dice": "When an outcome is uncertain and matters, roll with a tool first, then narrate the result you got. Never "
    "invent a roll, and name the actor of each. Roll hidden when seeing the result would tell players too much, as "
    "with reading a person or noticing an ambush. If a tool is refused, abide by the reason.",
    "private": "Everyone reads your reply. Use whisper for what only one character sees, knows or remembers.",
    "numbers": "The game keeps the numbers. Change variables and the clock with tools, or with an <UpdateVariable> "
    "block where the cards ask for one, and never make one change both ways.",
}
WITHOUT_TOOLS = {
    "dice": "When an outcome is uncertain and matters, ask the player to roll (they type, say, .r 1d20), and wait for "
    "it. Never invent a roll.",
    "private": "Everyone reads your reply, so leave out what only one character should learn.",
    "numbers": "The game keeps the numbers. To change a variable, end your reply with a block that players do not see, "
    "such as <UpdateVariable>_.set('path', 'value'); _.add('path', -1);</UpdateVariable>.",
}
REFEREED = WITH_TOOLS | {
    "dice": "A referee has ruled on the players' actions, and any results are in the notes. Tell a success as a "
    "success and a failure as a failure, without the numbers. Never invent a roll, or ask for one.",
    "numbers": "The game keeps the numbers. When your story itself costs someone something, or time passes, say so "
    "plainly, with the name and the amount, and it is booked. Write an <UpdateVariable> block only where the cards ask "
    "for one.",
}
INSTRUCTIONS = {
    RULING: "What does each player try, and which skill does it test, if any?",
    NARRATION: "Narrate what happens next, in prose. Write no line for a player.",
    RECORD: "One entry for each amount.",
}
AFTER_RESULTS = "The dice have fallen, so do not roll again. What is the outcome?"
AFTER_REFUSAL = "A call was refused. Read why, and make it again in the right way, if there is one."
RESULTS = "Your calls in this turn, and their results"
AFTER_UNREADABLE = " Your last answer could not be read: write one short JSON object, and nothing else."
NO_CALL = {"tool": "none", "arguments": {}}
MAX_EXAMPLES_WITH_CALLS = 10
MAX_ANSWER_TOKENS = 1_500
NOT_FOR_RECORD = ("advice", "stable_lore", "summary", "changing_lore", "facts", "history", *EVENT_PARTS, *ORDER_PARTS)


def narration(pending: PendingTurn, *, is_ruled: bool, direction: str = "") -> TurnStep:
    """Unless the turn `is_ruled`, the narrator does every job: the referee is off, or has given no ruling."""
    snapshot = pending.snapshot
    if not is_ruled:
        tools, duties, notes = tool_specs(snapshot), (WITH_TOOLS, WITHOUT_TOOLS), []
    else:
        tools, duties = tool_specs(snapshot, NARRATION), (REFEREED, REFEREED | {"private": WITHOUT_TOOLS["private"]})
        ruled = "\n".join(f"- {result.text}" for result in pending.ruled)
        notes = [
            wording.section("The referee's results for this turn. They are final: narrate what they mean", ruled),
            wording.section("The referee's direction. Work it into the story", direction),
        ]
    brief, without_tools = (BRIEFS[NARRATION].substitute(each, language=LANGUAGES[snapshot.locale]) for each in duties)
    withheld = wording.private_handouts(snapshot, pending.before_reply)
    instruction = tagged(NARRATION) if snapshot.is_refereed else ""
    return TurnStep(NARRATION, brief, without_tools, tools, withheld=withheld, own_notes=notes, instruction=instruction)


def ruling(snapshot: Snapshot, tools: Sequence[ToolSpec]) -> TurnStep:
    """It reads the latest story as a note. Given it as earlier messages, a small model would go on narrating."""
    notes = [wording.latest_story(snapshot)]
    return replace(json_step(RULING, snapshot, tools), leaves_out=["history", "skipped"], own_notes=notes)


def with_sealed_lore(ruling: TurnStep, sealed: Composed) -> TurnStep:
    notes = [*ruling.own_notes, *wording.sealed_sections(sealed.changing)]
    return replace(ruling, own_lore=wording.sealed_sections(sealed.stable), own_notes=notes)


def with_results(ruling: TurnStep, results: Sequence[ToolResult], *, is_refused: bool = False) -> TurnStep:
    """The results follow the inputs. Given them first, a small model would rule on the inputs again."""
    calls = "\n".join(f"- {result.call.name} {result.call.arguments}\n  {result.text}" for result in results)
    instruction = tagged(RULING, AFTER_REFUSAL if is_refused else AFTER_RESULTS)
    return replace(ruling, subject=wording.section(RESULTS, calls), instruction=instruction)


def record(snapshot: Snapshot, tools: Sequence[ToolSpec], told: str, rolls: list[str], booked: list[str]) -> TurnStep:
    notes = [
        wording.section("Booked in the last turn", "\n".join(snapshot.world.last_booked)),
        wording.section("Booked already in this turn", "\n".join(booked)),
        wording.section("The rolls made", "\n".join(rolls)),
    ]
    step = json_step(RECORD, snapshot, tools)
    return replace(step, leaves_out=NOT_FOR_RECORD, own_notes=notes, subject=narrated(told))


def asked_again(step: TurnStep, schema: dict[str, Any] | None = None) -> TurnStep:
    """The question stays the same, or a small model forgets what it was."""
    instruction = step.instruction.replace("</step>", f"{AFTER_UNREADABLE}</step>")
    return replace(step, instruction=instruction, as_json=JsonRequest(MAX_ANSWER_TOKENS, schema))


def ruling_schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    def closed(**properties: object) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    calls = [closed(tool={"type": "string", "enum": [tool.name]}, arguments=tool.parameters) for tool in tools]
    text = {"type": "string"}
    return closed(actions=text, calls={"type": "array", "items": {"anyOf": calls}}, direction=text)


def tagged(step: str, instruction: str = "") -> str:
    return f'<step name="{step}">{instruction or INSTRUCTIONS[step]}</step>'


def narrated(text: str) -> str:
    """A small model lists every clause, unless it is shown which of them hold an amount."""
    return as_data(f"Narration: {text}\nAmounts: {json.dumps(clauses_with_amounts(text), ensure_ascii=False)}")


def json_step(name: StepName, snapshot: Snapshot, tools: Sequence[ToolSpec]) -> TurnStep:
    """Its tools are listed in words, so the model needs no tools of its own."""
    listed = (f"- {tool.name}({signature(tool.parameters)}): {tool.description}" for tool in tools)
    brief = BRIEFS[name].substitute(tools=as_data("\n".join(listed)))
    examples, as_json = examples_for(name, snapshot, tools), JsonRequest(MAX_ANSWER_TOKENS)
    return TurnStep(name, brief, brief, examples=examples, instruction=tagged(name), as_json=as_json)


def signature(schema: dict[str, Any]) -> str:
    """Such as "action*: add|end, fighters: [{name*, score: integer}]". Text is the usual type, and goes unsaid."""
    match schema:
        case {"properties": properties}:
            marks = dict.fromkeys(schema.get("required", ()), "*")
            return ", ".join(f"{name}{marks.get(name, '')}{typed(part)}" for name, part in properties.items())
        case {"enum": options}:
            return "|".join(options)
        case {"items": items}:
            return f"[{{{signature(items)}}}]" if "properties" in items else f"[{signature(items)}]"
    return str(schema.get("type", "string"))


def typed(schema: dict[str, Any]) -> str:
    kind, description = signature(schema), schema.get("description")
    kind = f"{{{kind}}}" if "properties" in schema else kind
    return ("" if kind == "string" else f": {kind}") + (f" ({description})" if description else "")


def examples_for(step: str, snapshot: Snapshot, tools: Sequence[ToolSpec]) -> list[Exchange]:
    """Those with a call alternate with those without, or a small model learns to call in every turn."""
    declared = {name: tool.examples for name, (_script, tool) in snapshot.declared.tools.items()}
    found = [
        (name, example)
        for name in ("", *(tool.name for tool in tools))
        for example in declared.get(name, EXAMPLES.get(name, ()))
        if example.step == step and example.language in (None, snapshot.locale)
    ]
    calls = [worked(name, example) for name, example in found if example.calls]
    idle = [worked(name, example) for name, example in found if not example.calls]
    pairs = zip_longest(calls[:MAX_EXAMPLES_WITH_CALLS], idle[:MAX_EXAMPLES_WITH_CALLS])
    return list(filter(None, chain(*pairs)))


def worked(tool: str, example: Example) -> Exchange:
    calls = [{"tool": tool, "arguments": arguments} for arguments in example.calls]
    answer: dict[str, object]
    if example.step == RECORD:
        question, answer = narrated(example.text), {"calls": entries(example, calls), "invented": example.invented}
    else:
        question = wording.paragraphs(example.text, wording.section(RESULTS, example.results))
        summary = "outcome" if example.results else "actions"
        answer = {summary: example.actions, "calls": calls, "direction": example.direction}
    instruction = tagged(example.step, AFTER_RESULTS if example.results else "")
    return Exchange(f"{as_data(question)}\n\n{instruction}", as_data(json.dumps(answer, ensure_ascii=False)))


def entries(example: Example, calls: Sequence[Mapping[str, object]]) -> list[dict[str, object]]:
    """A record's example shows an entry for its quote, and an idle one for each other amount in its text."""
    if not (calls or example.quote):
        return []
    quote, kind = example.quote or example.text, "event" if calls else example.kind
    others = [clause for clause in clauses_with_amounts(example.text) if quote not in clause and clause not in quote]
    own = [{"quote": quote, "kind": kind, **call} for call in calls or [NO_CALL]]
    return own + [{"quote": clause, "kind": "other", **NO_CALL} for clause in others]
