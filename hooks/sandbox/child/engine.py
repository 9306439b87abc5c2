"""One QuickJS interpreter with the script API, which answers each line of JSON with one line."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import quickjs

from hooks.base import limits
from hooks.sandbox.child.libraries import EJS, JS_YAML, LODASH, ZOD

HERE = Path(__file__).parent
PARTS = (
    "primordials", "utc", "realm", "wording", "encoding", "task", "store", "variables", "effects", "host",
    "creatures", "inventory", "declarations", "hooks", "template-variables", "template-functions", "templates",
    "main",
)  # fmt: skip
PROGRAM_PARTS = ("primordials", "utc", "realm", "program")
LIMITS = {name: value for name, value in vars(limits).items() if name.isupper()}


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


# Read ahead, since a confined worker cannot open files.
SOURCES = {path.stem: read(path) for path in HERE.glob("js/*.js")}


class Context:
    """A QuickJS context with our JavaScript in it. It has a heap, and so a memory limit, of its own."""

    def __init__(self, parts: tuple[str, ...], first_line: int = 0) -> None:
        self.quickjs = quickjs.Context()
        self.first_line = first_line
        source = "\n".join(SOURCES[part] for part in parts)
        self.export = self.evaluate(f'(function (limits) {{ "use strict";\n{source}\n}})({json.dumps(LIMITS)})')
        self.begin, self.report, self.abandon = map(self.export, ("begin", "report", "abandon"))
        self.is_out_of_memory = self.export("isOutOfMemory")

    def evaluate(self, source: str) -> Any:
        return self.quickjs.eval("\n" * self.first_line + source)

    def run(self, begin: Callable[[], object]) -> None:
        self.quickjs.set_memory_limit(limits.MEMORY_BYTES)
        try:
            begin()
        except quickjs.JSException as error:
            self.fail(error)
        # Every job runs now, so that none is left to run in another script's time.
        while True:
            try:
                if not self.quickjs.execute_pending_job():
                    return
            except quickjs.JSException as error:
                self.fail(error)

    def fail(self, error: Exception) -> None:
        self.quickjs.set_memory_limit(limits.MEMORY_BYTES * 2)
        self.abandon(str(error).partition("\n")[0])
        self.quickjs.set_memory_limit(limits.MEMORY_BYTES)

    def finish(self) -> tuple[str, bool]:
        """The report, and whether over half of the memory is in use."""
        self.quickjs.set_memory_limit(limits.MEMORY_BYTES // 2)
        is_half_full = bool(self.is_out_of_memory())
        # The report has memory of its own, however much the scripts hold.
        self.quickjs.set_memory_limit(limits.MEMORY_BYTES * 2)
        return str(self.report()), is_half_full


class Engine:
    def __init__(self) -> None:
        self.scripts = Context(PARTS, limits.ENGINE_LINE)
        self.scripts.evaluate(read(LODASH))
        self.scripts.export("keepYamlSource")(read(JS_YAML))
        self.scripts.quickjs.add_callable("askServer", self.ask_server)
        self.scripts.export("adoptGlobals")()
        self.started = 0.0
        self.programs: dict[str, Context] = {}
        # A context in which these libraries are evaluated already, for the first program that requires just them.
        self.spare: Context | None = None
        self.spare_sources: list[str] = []

        self.compiler = quickjs.Context()
        self.compiler.set_memory_limit(limits.MEMORY_BYTES)
        self.compiler.eval(read(EJS))
        self.compile = self.compiler.eval(SOURCES["compiler"])

    def serve(self, receive: Callable[[], bytes], send: Callable[[bytes], object]) -> NoReturn:
        """`receive` gives the server's next line, and ends the process once there is none."""
        self.receive, self.send = receive, send
        while True:
            send(self.answer(receive()))

    def answer(self, line: bytes) -> bytes:
        """A line holds three fields between tabs: the request, a template as a JSON string, and a program's name."""
        self.started = time.thread_time()
        request, template, program = line.decode().rstrip("\n").split("\t")
        context = self.context_of(program, request) if program else self.scripts
        context.run(lambda: context.begin(request, self.compile(template) if template else None))
        return self.with_usage(*context.finish())

    def ask_server(self, question: str) -> str:
        """Called from JavaScript, in the middle of a handler or a template."""
        self.send(self.with_usage(f'{{"status":"asking","question":{question}}}', False))
        answer, template, _program = self.receive().decode().split("\t")
        return self.compile(template) if template else answer

    def with_usage(self, report: str, is_half_full: bool) -> bytes:
        # The thread's clock, because the process's moves only in ticks while it has a CPU limit.
        times = f'"seconds":{time.thread_time() - self.started},"clock":{time.process_time()}'
        return f'{{"pid":{os.getpid()},{times},"memory_half_full":{json.dumps(is_half_full)},{report[1:]}\n'.encode()

    def context_of(self, program: str, request: str) -> Context:
        if program not in self.programs:
            if self.spare and json.loads(request)["sources"][:-1] == self.spare_sources:
                self.programs[program], self.spare = self.spare, None
            else:
                self.programs[program] = Context(PROGRAM_PARTS)
        return self.programs[program]

    def preload_zod(self) -> None:
        """Evaluating Zod takes longer than all the rest of a turn's JavaScript, so a zygote does it once for all."""
        self.spare, self.spare_sources = Context(PROGRAM_PARTS), [read(LODASH), read(ZOD)]
        for source in self.spare_sources:
            self.spare.export("preload")(source)
