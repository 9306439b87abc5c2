"""What importing a module costs in each format, and what a long one gives and costs in each turn."""

import asyncio
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from cards.formats.reading import read_card
from cards.macros.scene import Scene
from cards.prompt.compose import compose
from cards.prompt.prepared import PreparedCard
from hooks.api.host import ChatMessage, Variables
from hooks.api.trace import Trace
from hooks.base.text import estimate_tokens
from hooks.session.hook_session import HookSession
from loreweaver.management.commands.serve import shorten_pauses
from loreweaver.settings import BUNDLED_MODULE
from tests.benchmarks import abuse
from tests.benchmarks.harness import PROSE, database, medians, model_apart, show_ratio
from tests.cards.formats.notes.documents.make import HERE, typeset
from tests.support.table import upload

BUDGET = 8_000
WORDS = "I search House 17 and ask for Warden17."
NARRATION = {
    "en": "The rain has not let up. Somewhere a door bangs. What do you do?",
    "zh": "雨还在下，远处有扇门在响。你们要做什么？",
}
# Each library, in a process of its own, reads what we ask of it: the words with their type and, in a PDF, their place.
LIBRARY_READS = {
    ".docx": """
import docx
document = docx.Document(sys.argv[1])
[(item.style, [(run.text, run.bold, run.italic) for run in item.runs]) for item in document.paragraphs]
[cell.text for table in document.tables for row in table.rows for cell in row.cells]""",
    ".pdf": """
import pypdfium2
for page in pypdfium2.PdfDocument(sys.argv[1]):
    text = page.get_textpage()
    items = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT], textpage=text)
    [(item.extract(), item.get_bounds(), item.get_font_size(), item.get_font().get_base_name()) for item in items]""",
}


def page(number):
    """About 3,000 characters."""
    return (
        f"## {number}. House {number}\n\n**Warden{number}** lives here. <!-- A remark. -->\n\n{PROSE * 15}\n\n"
        f"### Clues\n\n- {PROSE * 4}\n- {PROSE * 4}\n\n| Roll | Result |\n|---|---|\n| 1 | {PROSE} |\n\n"
        f"### Handout {number}: Letter {number}\n\n{PROSE * 12}\n\n"
    )


def module(pages):
    return ("# The Long Coast\n\n## Opening\n\nRain.\n\n" + "".join(map(page, range(pages)))).encode()


def load(content, filename="notes.md"):
    return PreparedCard(read_card(content, filename).card)


async def lore_for(prepared, words=WORDS, language="en"):
    trace = Trace()
    messages = [ChatMessage("assistant", "Keeper", NARRATION[language]), ChatMessage("user", "Ada", words)]
    scene = Scene(user="Ada", messages=messages, message_count=2, budget_tokens=BUDGET, can_read_lore=True)
    async with HookSession([], Variables(), trace, seed=0, now_ms=0) as session:
        composed = await compose([prepared], scene, session, trace)
    return "".join(f"{section.title}\n{section.text}" for section in [*composed.stable, *composed.changing])


def cpu_seconds(action):
    """With those of the processes that it starts."""

    def used():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    before = used()
    action()
    return used() - before


def measure_document(large, small):
    library = [sys.executable, "-c", "import sys" + LIBRARY_READS[large.suffix], large]
    actions = [lambda path=path: read_card(path.read_bytes(), path.name) for path in (large, small)]
    actions.append(lambda: subprocess.run(library, check=True))
    ours, tenth, theirs = map(statistics.median, zip(*(map(cpu_seconds, actions) for _ in range(3)), strict=True))
    show_ratio(f"CPU to import 300 pages of {large.suffix} against the library's reading", "under 1.5 ×", ours, theirs)
    show_ratio("  Against 30 pages", "about 10 × or less", ours, tenth)


def measure_other_rooms(large):
    with (
        database(),
        model_apart(lambda request: abuse.Stream(PROSE * 4, 5, abuse.MODEL_SECONDS)) as model,
        abuse.ServerProcess(**abuse.same_site(model)) as server,
        ThreadPoolExecutor(3) as threads,
    ):
        keeper, stopping = abuse.make_keeper(), threading.Event()
        quiet, busy = (abuse.Table(server.url, None, keeper) for _ in range(2))

        def keep_importing():
            while not stopping.is_set():
                for path in large:
                    busy.command(f".import {path.name} world", upload(path.name, path.read_bytes()))

        usual = abuse.p95_turn(quiet)
        peak, imports = threads.submit(abuse.peak_memory, server, stopping), threads.submit(keep_importing)
        disturbed = abuse.p95_turn(quiet)
        stopping.set()
        imports.result()
        show_ratio("Another room's p95 turn meanwhile against its usual", "at most 2 ×", disturbed, usual)
        print(
            f"  Peak memory (PSS) of the server and its processes: {peak.result() / 2**20:.0f} MiB (target: under 500)"
        )


def measure_documents():
    if not shutil.which("soffice"):
        print("  Word and PDF files are not measured, since LibreOffice is not there to make them.")
        return
    folder = Path(tempfile.gettempdir(), "loreweaver-benchmark-documents")
    paths = {pages: [folder / f"{pages}{suffix}" for suffix in LIBRARY_READS] for pages in (300, 30)}
    for pages, own in paths.items():
        typeset(module(pages).decode(), [path for path in own if not path.exists()], height=195)
    for large, small in zip(*paths.values(), strict=True):
        measure_document(large, small)
    measure_other_rooms(paths[300])


def measure_mentions(name, labels, adventures):
    """Real adventures stand at the end of a module of ten budgets, whose other sections reuse their words."""
    found = total = 0
    for language, lines in yaml.safe_load(labels.read_text("utf-8")).items():
        texts = [path.read_text("utf-8") for path in adventures if path.name.endswith(f"{language}.md")]
        real = "\n".join(re.split(r"(?m)^# .*", text, maxsplit=1)[1] for text in texts)
        words, chance, filler = re.findall(r"[A-Za-z]+ |[一-鿿]{2}", real), random.Random(0), []
        while estimate_tokens("".join(filler) + real) < 10 * BUDGET:
            filler.append(f"## Part {len(filler)}\n{''.join(chance.choices(words, k=120))}\n\n")
        prepared = load(f"# Long\n\n{''.join(filler)}{real}".encode())
        for line, title in lines.items():
            found += (is_found := f"Lore: {title}\n" in asyncio.run(lore_for(prepared, line, language)))
            total += 1
            # Seeing a held-out line that was missed would invite tuning on it.
            if not is_found and name != "held out":
                print(f"    Missed: {line}")
    print(f"  Model-labelled lines ({name}) that get their section into the prompt: {found} of {total} (target: 90%)")


def measure_ranking():
    here = Path(__file__).parent
    measure_mentions("tuned on", here / "mentions.yaml", [*BUNDLED_MODULE.glob("*.md"), *HERE.glob("*.md")])
    for name, labels in {"also tuned on": "mentions.yaml", "held out": "held_out.yaml"}.items():
        measure_mentions(name, here / "adventures" / labels, sorted(here.glob("adventures/*.md")))


def main():
    print("Modules from notes.")
    shorten_pauses()
    large, small = module(300), module(30)
    times = medians(lambda: load(large), lambda: load(small), rounds=5)
    show_ratio("Importing 300 pages against 30", "about 10 × or less", *times)

    long, short = load(large), load(small)
    times = medians(lambda: asyncio.run(lore_for(long)), lambda: asyncio.run(lore_for(short)), rounds=21)
    show_ratio("Choosing a turn's lore from 300 pages against 30", "at most 10 ×", *times)
    tokens = estimate_tokens(asyncio.run(lore_for(long)))
    print(f"  That turn's lore from 300 pages: {tokens} tokens (target: within the budget of {BUDGET})")
    measure_ranking()
    measure_documents()


if __name__ == "__main__":
    main()
