"""The keeper that plays when no model is set. It follows a few rules, and calls the same tools as a model would.

It never quotes lore, variables or a refusal's reason, so it can give away no secret of any card.
"""

import json
import random
import re
from collections.abc import Callable, Sequence

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from rooms.game.asks import calls_in
from rooms.game.clock import AMOUNT
from rooms.keeper.pending import PendingTurn
from rooms.keeper.snapshot import Input, Participant
from rooms.llm.narrator import NarratorReply, ToolCall, ToolResult

TARGET = 55
# For a rule system that rolls a d20: the difficulty, and the modifier for a skill that the sheet lacks.
DC = 12
MODIFIER = 2
STILLNESS = [
    _("The world takes note of %(actor)s, and holds its breath."),
    _("For a moment nothing answers %(actor)s. There may be more here for someone who searches."),
    _("The moment passes quietly. %(actor)s could look around, ask someone, or move on."),
]
OUTCOMES = {
    "critical": [_("It could not have gone better: %(actor)s gets all that was hoped for, and more.")],
    "success": [_("%(actor)s manages it."), _("It takes a steady hand, but %(actor)s succeeds.")],
    "failure": [_("%(actor)s tries, and it is not enough."), _("Nothing comes of it this time, %(actor)s.")],
    "fumble": [_("It goes badly wrong, and %(actor)s is worse off than before.")],
}


def words(english: str, chinese: str) -> re.Pattern[str]:
    """Matches the English words with their usual endings, and the Chinese ones anywhere."""
    stems = "|".join(f"{word.removesuffix('e')}(?:e|s|es|\\w?ed|\\w?ing)?" for word in english.split())
    return re.compile(rf"(?<![a-z])(?:{stems})(?![a-z])|{'|'.join(chinese.split())}", re.IGNORECASE)


# The first whose words a deed has is checked.
SKILLS = {
    words(
        "persuade convince ask question talk speak comfort coax charm bribe lie threaten bargain",
        "说服 劝 问 骗 哄 威胁 打听 交涉 安慰 聊 谈",
    ): _("Persuasion"),
    words(
        "search look examine inspect investigate study read check explore rummage", "搜 查 看 观察 找 翻 研究 读 探索"
    ): _("Perception"),
    words("listen eavesdrop", "(?<!打)听"): _("Listening"),
    words("sneak hide steal creep pick", "潜 躲 藏 偷 溜"): _("Stealth"),
    words(
        "force break climb jump swim push lift attack fight hit shoot kick pry",
        "撬 撞 砸 爬 跳 游 推 攻击 打(?![开听]) 踢",
    ): _("Strength"),
    words("try tries attempt roll open unlock", "试 检定 掷 打开"): _("Luck"),
}
SLEEP = words("sleep camp", "睡 过夜")
WAIT = words("wait rest linger", "等 休息 歇")
TRAVEL = words(
    "go walk travel head ride sail row return leave follow enter visit",
    "走 去 前往 出发 回到 返回 离开 跟随 跟踪 进入 划",
)
# A step across the room or up the stairs.
NEARBY = re.compile(r"\b(?:go|walk|head)\w* (?:up|down|over|across)(?:stairs)?\b|[上下过]去|走[到近向]", re.IGNORECASE)

SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\d))+[.!?。！？\n]?")
# "I ask him why?" is a deed all the same.
QUESTION = re.compile(
    r"^(?:(?:what|where|who|why|how|which)\b|(?:can|could|should|shall|may) (?:i|we)\b"
    r"|(?!(?:i|we)\b|.*问).*[?？吗呢]$)",
    re.IGNORECASE,
)
RULED_OUT = re.compile(
    r"(?:\b(?:not|never|cannot|without)\b|n['’]t\b|不[要想用去搜查看问爬等])(?:(?!\bbut\b)[^,;，；])*", re.IGNORECASE
)


def deeds_in(text: str) -> str:
    """The text without its questions, and without what the player says that they do not do."""
    sentences = SENTENCE.findall(text)
    return "".join(RULED_OUT.sub("", sentence) for sentence in sentences if not QUESTION.match(sentence.strip()))


def skill_for(deeds: str) -> str | None:
    return next((str(skill) for pattern, skill in SKILLS.items() if pattern.search(deeds)), None)


def time_for(deeds: str) -> str | None:
    """Going somewhere in order to try something there is not a journey."""
    spans = {SLEEP: "+8 hours", WAIT: "+1 hour"}
    if not skill_for(deeds):
        spans |= {NEARBY: "+5 minutes", TRAVEL: "+30 minutes"}
    usual = next((span for pattern, span in spans.items() if pattern.search(deeds)), None)
    if usual and (given := AMOUNT.search(deeds.lower()[:200])):
        return f"+{given[0]}"
    return usual


class RehearsalKeeper:
    def __init__(self, pending: PendingTurn, step: str) -> None:
        self.pending, self.snapshot, self.step = pending, pending.snapshot, step
        self.random = random.Random(pending.snapshot.seed)

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        calls = self.calls()
        if self.step != "narration":
            # Its narration changes nothing, so it has nothing to record.
            return NarratorReply(as_answer(calls if self.step == "ruling" and not self.pending.ruled else ()))
        results = results or self.pending.ruled
        if calls and may_call_tools and not results:
            return NarratorReply("", calls)
        text = self.narration({call.id: result for call, result in zip(calls, results, strict=False)})
        on_text(text)
        return NarratorReply(text)

    def calls(self) -> list[ToolCall]:
        """A check for each input that attempts something. In a round, time passes once."""
        deeds = [deeds_in(text) for _actor, text in self.snapshot.inputs]
        calls = [
            ToolCall.of("skill_check", self.check_arguments(actor, skill), f"check-{number}")
            for number, (actor, _text) in enumerate(self.snapshot.inputs)
            if (skill := skill_for(deeds[number]))
        ]
        # Everyone sees the clock, so it would give a secret action away.
        if self.snapshot.audience is None and (span := next(filter(None, map(time_for, deeds)), None)):
            calls.append(ToolCall.of("game_clock", {"action": "advance", "value": span}, "clock"))
        return calls

    def check_arguments(self, actor: Participant, skill: str) -> dict[str, object]:
        """A rule system's own skill_check gets only what it takes, and rolls from the sheet where it can."""
        arguments: dict[str, object] = {"skill_name": skill, "actor": actor.name}
        if "skill_check" not in self.snapshot.declared.tools:
            return arguments | {"target": TARGET}
        arguments["dc"] = DC
        if not self.pending.world.read((skill,), actor.id):
            arguments |= {"target": TARGET, "modifier": MODIFIER}
        _script, tool = self.snapshot.declared.tools["skill_check"]
        return {name: value for name, value in arguments.items() if name in tool.parameters.get("properties", {})}

    def narration(self, results: dict[str, ToolResult]) -> str:
        """A paragraph for each input, and then one for the time."""
        rolls = list(self.pending.rolls)
        paragraphs = [
            self.random.choice(OUTCOMES[call.outcome or "success"]) % {"actor": inert(call.roller)}
            for hold, call in calls_in(self.snapshot.world)
            if call.roller and hold.is_finished and hold.is_for(self.snapshot.audience)
        ]
        asked = [call.roller_id for _hold, call in calls_in(self.pending.world) if call.is_open]
        for number, given in enumerate([] if paragraphs and self.snapshot.cue else self.snapshot.inputs):
            if not (check := results.get(f"check-{number}")):
                sentence = self.without_a_roll(given)
            elif given.actor.id in asked:
                sentence = _("It is up to the dice now, %(actor)s.")
            elif check.failed or not (own := [roll for roll in rolls if roll.actor == given.actor.name]):
                sentence = _("Something here will not allow it, %(actor)s.")
            else:
                rolls.remove(own[0])
                sentence = self.random.choice(OUTCOMES[own[0].outcome or "success"])
            paragraphs.append(sentence % {"actor": inert(given.actor.name)})
        if (clock := results.get("clock")) and not (clock.failed or asked):
            paragraphs.append(_("Time passes. It is now %(time)s.") % {"time": inert(self.pending.world.clock)})
        if self.snapshot.audience is not None:
            paragraphs.append(str(_("Nobody else notices.")))
        return "\n\n".join(paragraphs)

    def without_a_roll(self, given: Input) -> StrOrPromise:
        deeds = deeds_in(given.text)
        if WAIT.search(deeds) or SLEEP.search(deeds):
            return _("%(actor)s settles down to wait.")
        if time_for(deeds):
            return _("%(actor)s is on the move.")
        if any(QUESTION.match(sentence.strip()) for sentence in SENTENCE.findall(given.text)):
            return _("The question hangs in the air, %(actor)s.")
        return self.random.choice(STILLNESS)


def as_answer(calls: Sequence[ToolCall], quote: str = "", direction: str = "") -> str:
    """The answer of a ruling or a record that makes these calls."""
    listed = [
        {"tool": call.name, "arguments": json.loads(call.arguments.strip() or "{}"), "quote": quote} for call in calls
    ]
    return json.dumps({"calls": listed, "direction": direction}, ensure_ascii=False)


def inert(text: str) -> str:
    """A player picks their own name, and it must not open an update block in the Keeper's voice."""
    return text.replace("<", "‹")
