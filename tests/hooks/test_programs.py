import asyncio

import pytest
from pydantic import TypeAdapter

from hooks.sandbox.child.libraries import LODASH, ZOD
from hooks.session.hook_session import Program
from tests.hooks.turns import HEALTHY, REPLY, START, narrated, session_of

SOURCE = "let calls = 0; (async (code) => [++calls, await eval(code)])"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.js").write_text(SOURCE)
    program = Program(tmp_path / "program.js", TypeAdapter(tuple[int, int | str]), requires=(LODASH,))

    async def run_all(session, payloads):
        async with session:
            await session.fire(START)
            results = [await session.run_program(program, code, label="rule", event="regex") for code in payloads]
            assert narrated(await session.fire(REPLY)) == ["alive"]
        return results, [(step.script, step.detail["code"]) for step in session.trace.warnings]

    return lambda *payloads, script="": asyncio.run(run_all(session_of(HEALTHY, script), payloads))


def test_a_program_is_loaded_once_after_what_it_requires(run, any_pool):
    assert run("_.sum([1, 2])", "'雾\\ud83d'") == ([(1, 3), (2, "雾\ufffd")], [])


def test_programs_that_require_zod_each_get_a_context_of_their_own(tmp_path, any_pool):
    async def run_both(session):
        async with session:
            return [await session.run_program(each, None, label="schema", event="zod") for each in programs]

    programs = [Program(tmp_path / name, TypeAdapter(list[int]), (LODASH, ZOD)) for name in ("a.js", "b.js")]
    for program in programs:
        program.path.write_text("globalThis.n ??= 0; () => [Zod.coerce.number().parse(`${++n}`), _.random(1e9)]")
    first, second = asyncio.run(run_both(session_of()))
    assert first == second
    assert first[0] == 1


def test_hooks_and_programs_do_not_share_globals(run):
    script = "JSON.stringify = Array.prototype.join = null; globalThis.secret = 1"
    assert run("[typeof secret, typeof setvar].join()", script=script) == ([(1, "undefined,undefined")], [])


@pytest.mark.parametrize(
    ("code", "warning", "calls"),
    [
        ("throw Error('boom')", "program_failed", 2),
        ("new Promise(() => {})", "program_failed", 2),
        ("10n", "program_failed", 2),
        ("({})", "program_result", 2),
        ("/^(a+)+$/.test('a'.repeat(50) + '!')", "time_limit", 1),
        ("new ArrayBuffer(1e8)", "memory_limit", 1),
    ],
)
def test_a_failed_run_costs_only_its_result(run, short_limit, code, warning, calls):
    assert run(code, "7") == ([None, (calls, 7)], [("rule", warning)])
