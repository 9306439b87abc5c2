"""One QuickJS interpreter with the script API, which answers each line of JSON with one line."""

import json
import os
import time
from pathlib import Path

import _quickjs

from hooks import limits

HERE = Path(__file__).parent
LODASH = HERE / "vendor/lodash-4.18.1/lodash.min.js"
EJS = HERE / "vendor/ejs-7.0.2/ejs.min.js"
PARTS = (
    "primordials", "realm", "encoding", "task", "store", "variables", "effects", "hooks",
    "template-variables", "template-functions", "templates", "main",
)  # fmt: skip
LIMITS = {
    "valueSize": limits.MAX_VALUE_SIZE,
    "depth": limits.MAX_DEPTH,
    "pathLength": limits.MAX_PATH_LENGTH,
    "blocks": limits.MAX_BLOCKS,
    "inclusions": limits.MAX_INCLUSIONS,
    "lengths": {
        "inject": limits.INJECTIONS.length,
        "narrate": limits.NARRATIONS.length,
        "log": limits.LOGS.length,
        "rewriteReply": limits.MAX_REPLY_LENGTH,
        "denyTool": limits.MAX_DENIAL_LENGTH,
    },
    # Enough of a value to fill any UI block, and to show where it was too long.
    "sketchLength": 2_000,
    "sketchItems": 20,
    "sketchDepth": 4,
}


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


class Engine:
    def __init__(self) -> None:
        self.context = _quickjs.Context()
        margin = "\n" * limits.ENGINE_LINE
        source = "\n".join(read(HERE / f"js/{part}.js") for part in PARTS)
        export = self.context.eval(f'{margin}(function (limits) {{ "use strict";\n{source}\n}})({json.dumps(LIMITS)})')
        self.begin, self.report, self.abandon = export("begin"), export("report"), export("abandon")
        self.is_out_of_memory = export("isOutOfMemory")
        self.context.eval(margin + read(LODASH))
        export("adoptLodash")()

        self.compiler = _quickjs.Context()
        self.compiler.set_memory_limit(limits.MEMORY_BYTES)
        self.compiler.eval(read(EJS))
        self.compile = self.compiler.eval(read(HERE / "js/compiler.js"))

    def answer(self, line: bytes) -> bytes:
        """A request may be followed by a tab and a template, as a JSON string."""
        # The process's clock moves only in ticks while it has a CPU limit.
        started = time.thread_time()
        request, _, template = line.decode().partition("\t")
        self.run(request, template)
        self.context.set_memory_limit(limits.MEMORY_BYTES // 2)
        crowded = "true" if self.is_out_of_memory() else "false"
        # The report has room of its own, however much the scripts hold.
        self.context.set_memory_limit(limits.MEMORY_BYTES * 2)
        report = self.report()
        times = f'"seconds":{time.thread_time() - started},"clock":{time.process_time()}'
        return f'{{"pid":{os.getpid()},{times},"crowded":{crowded},{report[1:]}\n'.encode()

    def run(self, request: str, template: str) -> None:
        self.context.set_memory_limit(limits.MEMORY_BYTES)
        try:
            self.begin(request, self.compile(template) if template else None)
        except _quickjs.JSException as error:
            self.give_up(error)
        # Every job runs now, so that none is left to run in another script's time.
        while True:
            try:
                if not self.context.execute_pending_job():
                    return
            except _quickjs.JSException as error:
                self.give_up(error)

    def give_up(self, error: Exception) -> None:
        self.context.set_memory_limit(limits.MEMORY_BYTES * 2)
        self.abandon(str(error).partition("\n")[0])
        self.context.set_memory_limit(limits.MEMORY_BYTES)
