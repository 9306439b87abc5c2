from rooms.models import TraceText, Turn, TurnTrace
from rooms.turn.traces import read_record
from tests.support.cards import entry
from tests.support.model_server import Reply, call
from tests.support.table import wait_until


def test_a_record_holds_the_exact_prompt_and_the_variables_on_both_sides(table):
    table.install('on("turn_start", () => incvar("n"))', entries=[entry("Long", "lore " * 200)], first_mes="It begins.")
    table.play()
    table.play()
    table.play(call("roll_dice", expression="1d6"), "Fog.")

    record = read_record(Turn.objects.get(number=3))

    sent, prompt = table.model.requests[-2], record["prompt"]
    history = [text for exchange in prompt["history"] for text in exchange.values()]
    assert [prompt["system"], *history, prompt["latest"]] == [sent.system, *(message.text for message in sent.messages)]
    assert (record["before"]["tree"], record["after"]["tree"]) == ({"n": 2}, {"n": 3})
    assert {"event", "handler", "effect", "write", "tool", "model"} <= {step["kind"] for step in record["steps"]}


def test_tokens_are_counted_over_a_turns_rounds(table):
    usage = {"input_tokens": 100, "output_tokens": 7, "cached_tokens": 60}

    table.play(Reply(calls=[call("get_stat")], **usage), Reply("Fog.", **usage))

    assert Turn.objects.values(*usage).get() == {name: 2 * count for name, count in usage.items()}


def test_a_turn_stores_no_second_copy_of_an_unchanged_card_or_tree(table):
    table.install("// " + "long " * 200, entries=[entry("Long", "lore " * 2_000)], tree={"plot": "thick " * 2_000})
    table.play()
    texts = list(TraceText.objects.values_list("pk", flat=True))

    table.play()

    assert sum(len(added.text) for added in TraceText.objects.exclude(pk__in=texts)) < 200
    assert len(str(TurnTrace.objects.latest("pk").record)) < 3_000


def test_old_traces_are_pruned_with_the_texts_that_only_they_use(table, settings):
    settings.TRACES_KEPT = 2
    table.install('on("turn_start", e => inject(e.user_message.repeat(200)))')

    for words in ("one ", "two ", "three "):
        table.play(words=words)

    wait_until(lambda: TurnTrace.objects.count() == 2)
    assert not TraceText.objects.filter(text__startswith="oneone").exists()
    assert [bool(read_record(turn)) for turn in Turn.objects.order_by("number")] == [False, True, True]
