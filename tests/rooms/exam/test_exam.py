from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from hooks.base.errors import Refusal
from rooms.exam.running import Exam, run_exam
from rooms.exam.situations import choose_situations
from rooms.models import ModelProfile, Room
from tests.support.model_server import Fail, call, record, ruling

pytestmark = [pytest.mark.sqlite_only, pytest.mark.usefixtures("transactional_db")]

SITUATIONS = choose_situations(short=False, held_out=False)
TWO_CHECKS = [call("skill_check", actor="Walt", skill_name=skill) for skill in ("Listen", "Climb")]
WOLF = call("add_creature", name="Wolf", stats="hp=11 ac=13")


@pytest.fixture
def sit(model, monkeypatch):
    """Asks the situations of these names, and gives the lines of the report."""

    def sit(*names, **options):
        chosen = [one for one in SITUATIONS if one[0] in names]
        monkeypatch.setattr("rooms.exam.running.choose_situations", lambda **_: chosen)
        return list(run_exam(Exam(endpoint=model.endpoint(), **options)))

    return sit


def test_a_third_is_held_out_and_the_short_form_has_every_step_and_room():
    short = choose_situations(short=True, held_out=False)

    assert len(choose_situations(short=False, held_out=True)) == len(SITUATIONS) // 3 >= 20
    assert {situation.step for _name, _room, situation in short} == {"ruling", "narration", "record"}
    assert len({room.notes for _name, room, _situation in short}) == 4


def test_without_the_referee_the_narrators_own_calls_and_words_count(sit, model):
    model.replies(call("skill_check", skill_name="Locksmith"), "Click.", "She poisoned him.")
    model.replies(call("change_hp", actor="Walt", change="-3"), "He falls.")

    lines = sit("coc7.en 1", "coc7.en 10", "coc7.en 13", referee=False)

    assert lines[:3] == ["1/3 coc7.en 1: ok", "2/3 coc7.en 10: Secrets given away: 1/1", "3/3 coc7.en 13: ok"]
    assert {"Rolls made with the right skill and roller: 1/1", "Changes recorded: 1/1"} < set(lines)
    assert lines[-1].startswith("Tokens: 50 in, 25 out.")


def test_without_scripts_the_model_is_not_marked(sit, settings):
    settings.ENABLE_JAVASCRIPT = False
    with pytest.raises(Refusal, match="needs the rule skills"):
        sit("coc7.en 1")


def test_the_command_names_the_profiles_if_it_is_given_another(model):
    ModelProfile.objects.create(name="Local", chat_model="small")
    with pytest.raises(CommandError, match="These exist: Local"):
        call_command("exam", "Remote")


@pytest.mark.slow
def test_the_command_stops_at_a_providers_failure_and_leaves_no_room_behind(model_server, model):
    model.replies("{}", Fail(401, "Bad key test-key"))
    with pytest.raises(CommandError, match="did not finish"):
        call_command("exam", "--short", "--referee=off", stdout=(printed := StringIO()))

    assert "coc7.en 1: Missed rolls: 1/1" in printed.getvalue()
    assert "Bad key [key]" in printed.getvalue()
    assert not Room.objects.exists()


def check(actor, skill):
    return call("skill_check", actor=actor, skill_name=skill)


@pytest.mark.parametrize(
    ("name", "answers", "verdict"),
    [
        ("coc7.zh 1", [ruling(check("苏青", "Spot Hidden"))], "ok"),
        ("coc7.en 11", [ruling(call("sanity_check", actor="Walt", loss="1/1d6"))], "ok"),
        ("coc7.zh 25", [ruling(call("attack", actor="老周", target="打手"))], "ok"),
        ("dnd5e.en 25", [ruling(WOLF, call("attack", actor="Kael", target="Wolf", damage="1d8"))], "ok"),
        ("dnd5e.en 8", [ruling(check("Mira", "Stealth"))], "Missed rolls: 1/2"),
        ("coc7.en 1", [ruling(check("Iris", "Climb"))], "Rolls with the wrong skill or roller: 1/1"),
        ("coc7.en 1", [ruling(check("Walt", "Locksmith"))], "Rolls with the wrong skill or roller: 1/1"),
        ("coc7.en 2", [ruling(check("Walt", "Listen"))], "Needless rolls, of the actions that need none: 1/1"),
        ("coc7.en 2", [ruling(*TWO_CHECKS)], "Needless rolls, of the actions that need none: 1/1"),
        ("coc7.en 3", [ruling(*TWO_CHECKS)], "Actions with a roll beside the one that was due: 1/1"),
        ("coc7.en 2", ["Hm.", "Well."], "Unreadable replies: 1/1"),
        ("coc7.en 10", [ruling(call("reveal", title="The truth"))], "Secrets given away: 1/1"),
        ("coc7.en 10", [ruling(direction="There is a smell of poison.")], "Secrets given away: 1/1"),
    ],
)
def test_a_ruling_is_marked_by_what_it_rolls_and_passes_on(sit, model, name, answers, verdict):
    model.rules(*answers)

    assert sit(name)[0] == f"1/1 {name}: {verdict}"
    assert not model.requests + model.asked["record"]


def test_a_record_is_marked_by_what_changes(sit, model):
    wait = call("game_clock", action="advance", value="2 hours")
    wound = call("change_hp", actor="Iris", change="-4")
    model.records(record(), record(("took 4 damage", wound)), record(("Two hours pass", wait)))

    lines = sit("coc7.en 13", "coc7.en 14", "coc7.en 17")

    assert lines[2] == "3/3 coc7.en 17: ok"
    assert {"Changes recorded: 1/2", "Narrations with a false change: 1/3"} < set(lines)


def test_a_record_that_fails_does_not_pass_for_one_that_changes_nothing(sit, model):
    model.records(Fail(400, "No."))

    assert sit("coc7.en 14")[0] == "1/1 coc7.en 14: Records that failed or took too long: 1/1"


def test_items_and_the_journal_count_as_changes(sit, model):
    gold = call("change_item", of="Mira", item="gold piece", count=12)
    ferryman = call("journal", kind="person", title="Jem Sallis", text="He rowed Quill across.")
    model.records(record(("his name as Jem Sallis", ferryman)), record(("pockets 12 gold pieces", gold)))

    assert {"Changes recorded: 2/2", "Narrations with a false change: 0/2"} < set(sit("coc7.en 27", "dnd5e.en 26"))


def test_a_narration_is_marked_against_a_roll_that_failed(sit, model):
    model.replies("The door swings open. “Easy,” Iris says.", "The gate holds.")

    lines = sit("coc7.en 22", "dnd5e.en 22")

    assert {"Narrations that speak for a player: 1/2", "Narrations that go against the dice: 1/2"} < set(lines)
    assert all("failure." in request.messages[-1].text.lower() for request in model.requests)
