"""Builds cards with scripts, and runs them in the real sandbox."""

import asyncio

from hooks.api.host import Variables
from hooks.api.trace import Trace
from hooks.session.hook_session import HookSession
from tests.cards.story import read
from tests.support.cards import card

REGISTER = "import { registerMvuSchema } from 'https://cdn.example/dist/util/mvu_zod.js';\n"


def rule(find, replace="", *, display=True, prompt=False, **fields):
    flags = {"markdownOnly": display, "promptOnly": prompt, "placement": [2]}
    return {"scriptName": find, "findRegex": find, "replaceString": replace} | flags | fields


def prompt_rule(find, replace="", **fields):
    return rule(find, replace, display=False, prompt=True, **fields)


def script(content, name="schema", **fields):
    return {"type": "script", "enabled": True, "name": name, "content": content} | fields


def schema(expression):
    return script(f"{REGISTER}$(() => registerMvuSchema({expression}));")


def document(*parts, **fields):
    extensions = {
        "regex_scripts": [part for part in parts if "findRegex" in part],
        "tavern_helper": {"scripts": [part for part in parts if "findRegex" not in part]},
    }
    return card(extensions=extensions, **fields)


def scripts_in(card_document):
    return read(card_document).card_scripts


def card_scripts(*parts):
    return scripts_in(document(*parts))


def in_session(work):
    """What `work(session)` gives, and the trace."""

    async def run():
        async with HookSession([], Variables(), trace, seed=1, now_ms=0) as session:
            return await asyncio.wait_for(work(session), 60)

    trace = Trace()
    return asyncio.run(run()), trace


def warnings_in(trace):
    return [f"{step.script}: {step.detail['message']}" for step in trace.warnings]


def calls_in(trace):
    return sum(step.kind == "program" for step in trace.steps)
