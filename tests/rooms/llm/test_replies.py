import asyncio
import json

from rooms.llm.narrator import Exchange, Prompt, Usage, complete
from rooms.llm.providers import streaming
from tests.rooms.llm.conftest import every_format
from tests.support.model_server import Hold, Reply


@every_format
def test_a_reply_is_streamed_whole(keeper):
    [answer] = keeper.plays(Reply(["The door ", "吱呀", " opens."]))

    assert "".join(keeper.streamed) == "The door 吱呀 opens."
    assert (answer.text, answer.warnings) == ("The door 吱呀 opens.", [])


@every_format
def test_the_model_reads_the_system_text_the_history_and_the_latest_words(keeper, server):
    keeper.plays("Yes.", prompt=Prompt("Rules.", [Exchange("Hello?", "An echo.")], "I wait."))

    [request] = server.requests
    assert request.system == "Rules."
    assert request.messages == [("user", "Hello?"), ("assistant", "An echo."), ("user", "I wait.")]


def test_no_message_is_sent_without_text(keeper, server):
    keeper.plays("Yes.", prompt=Prompt("Rules.", [Exchange("", " \n")], "I wait."))

    assert [message.text for message in server.requests[0].messages] == ["…", "…", "I wait."]


@every_format
def test_cached_tokens_count_among_the_input_tokens(keeper):
    [answer] = keeper.plays(Reply("Yes.", input_tokens=900, cached_tokens=800, output_tokens=7))

    assert answer.usage == Usage(input_tokens=900, output_tokens=7, cached_tokens=800)


@every_format
def test_reasoning_is_never_narrated(keeper):
    [answer] = keeper.plays(Reply("Nobody.", reasoning="The butler did it."))

    assert "".join(keeper.streamed) == answer.text == "Nobody."


@every_format
def test_a_cut_off_reply_is_kept_with_a_warning(keeper):
    [answer] = keeper.plays(Reply("The door op", end="length"))

    assert answer.text == "The door op"
    assert "cut off" in answer.warnings[0]


def test_an_endless_reply_is_cut_off_without_waiting_for_its_end(keeper, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_TEXT", 12)

    [answer] = keeper.plays(Hold("Again. " * 10))

    assert "".join(keeper.streamed) == answer.text == "Again. Again"
    assert "cut off" in answer.warnings[0]


def test_endless_reasoning_is_given_up(keeper, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_OTHER_CHARACTERS", 100)

    assert "without end" in keeper.fails(Hold("", reasoning="Hmm. " * 30))


@every_format
def test_text_is_cleaned_and_a_character_split_between_chunks_survives(keeper):
    [answer] = keeper.plays(Reply(["A\0 \ud83c", "\udfb2 and \udc00", "."]))

    assert answer.text == "A 🎲 and \ufffd."


@every_format
def test_a_summary_is_asked_for_without_tools_or_caching(keeper, server):
    answer = keeper.run(complete(keeper.endpoint(), "You keep the records.", "Sum up."))

    assert answer.text == "The story so far."
    assert "cache" not in json.dumps(server.housekeeping[0].body)


def test_hundreds_of_rooms_stream_at_once(keeper, server):
    hold = Hold(["Wait"], ".")
    server.responder = lambda request: hold

    async def play():
        turns = asyncio.gather(*(keeper.turn() for _ in range(200)))
        async with asyncio.timeout(60):
            while len(keeper.streamed) < 200:
                await asyncio.sleep(0.01)
        hold.release()
        return await turns

    assert [answer.text for [answer] in keeper.run(play())] == ["Wait."] * 200


@every_format
def test_turns_share_a_connection(keeper, server):
    async def play():
        await keeper.turn()
        await keeper.turn()

    keeper.run(play())

    assert server.requests[0].port == server.requests[1].port


def test_a_cancelled_turn_stops_at_once_and_the_next_one_plays(keeper, server):
    server.replies(Hold(), "Later.")

    async def play():
        turn = asyncio.create_task(keeper.turn())
        while not (keeper.streamed or turn.done()):
            await asyncio.sleep(0.01)
        turn.cancel()
        await asyncio.wait([turn])
        assert turn.cancelled()
        return await keeper.turn()

    assert keeper.run(play())[0].text == "Later."
