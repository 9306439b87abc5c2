"""What a large card costs, beside a small one."""

import asyncio
import gc
import io
import time

from django.test.utils import override_settings

from cards.library import forget_prepared, prepared_card, upload_card
from cards.macros.scene import Scene
from cards.prompt.compose import compose
from hooks.api.host import ChatMessage, Variables
from hooks.api.trace import Trace
from hooks.session.hook_session import HookSession
from loreweaver.environment import LanguageModel
from loreweaver.management.commands.serve import shorten_pauses
from tests.benchmarks.harness import database, medians, serving, show_ratio
from tests.support.cards import as_json, card, entry
from tests.support.model_server import ModelServer
from tests.support.table import Table, make_keeper

PROSE = "The tide comes in over the old road, and nobody in the village speaks of it. " * 8
WORDS = "I ask the verger about place1 and place3, and then I walk down to the water."
KEYS = {"plain keys": "place{}", "/pattern/ keys": r"/\bplace{}s?\b/i"}
TURNS = 60


def compare(subject, target, large, small, *, rounds):
    show_ratio(subject, target, *medians(large, small, rounds=rounds))


def gazetteer(size, key="place{}"):
    """Its first six entries are the same at any size, and only those ever fire."""
    places = [entry(f"Place {n}", f"{n}. {PROSE}", [key.format(n), f"地点{n}号"]) for n in range(size - 2)]
    return [entry("Village", PROSE), entry("Weather", f"{{{{user}}}} is cold. {PROSE}"), *places]


def chain(size):
    """Every entry fires, each called up by the one before."""
    return [entry(f"Place {n}", f"On to place{n + 1}.", [f"place{n}"]) for n in range(1, size + 1)]


def measure_turns(server, model, keeper, name, key):
    tables = [Table(server.url, model, keeper) for _ in range(2)]
    prompts = []
    for table, size in zip(tables, (600, 6), strict=True):
        table.install(entries=gazetteer(size, key))
        table.play("Fog.", words=WORDS)
        prompts.append(table.prompt)
    # Only the list of titles differs.
    assert prompts[0].count(PROSE.strip()) == prompts[1].count(PROSE.strip())
    assert f"3. {PROSE}".strip() in prompts[0]
    # The rehearsal keeper gets the same prompt and answers at once, so all of the time is the server's.
    with override_settings(LLM=LanguageModel()):
        large, small = (lambda table=table: table.player.says(WORDS) for table in tables)
        compare(f"A turn with 600 entries against 6, {name}", "at most 1.5 ×", large, small, rounds=TURNS)
    for table in tables:
        table.close()


def load(content):
    digest = upload_card(None, io.BytesIO(content), "card.json").digest
    forget_prepared([digest])
    return prepared_card(digest)


def activate(prepared):
    async def run():
        trace = Trace()
        scene = Scene(user="Ada", messages=[ChatMessage("user", "Ada", WORDS)], message_count=1, budget_tokens=10**6)
        async with HookSession([], Variables({}, {}, []), trace, seed=0, now_ms=0) as session:
            await compose([prepared], scene, session, trace)

    asyncio.run(run())


def measure_growth():
    target = "about 10 × or less"
    large, small = (as_json(card(*gazetteer(size))) for size in (6000, 600))
    # One small import mostly ends before the collector of cycles runs, so ten are timed together.
    actions = lambda: load(large), lambda: [load(small) for _ in range(10)]
    once, ten_times = medians(*actions, rounds=5, clock=time.process_time)
    show_ratio("CPU to import 6,000 entries against 600", target, once, ten_times / 10)
    for name, entries in {"four of them firing": gazetteer, "all firing in one chain": chain}.items():
        many, few = (load(as_json(card(*entries(size)))) for size in (6000, 600))
        gc.collect()
        actions = (lambda prepared=prepared: activate(prepared) for prepared in (many, few))
        compare(f"Activating 6,000 entries against 600, {name}", target, *actions, rounds=9)


def main():
    print("Cards and lore.")
    shorten_pauses()
    with database():
        keeper = make_keeper()
        with ModelServer() as model, serving(model) as server:
            for name, key in KEYS.items():
                measure_turns(server, model, keeper, name, key)
        measure_growth()


if __name__ == "__main__":
    main()
