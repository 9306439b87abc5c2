"""The keeper that plays when no model is set. It follows a few rules, and calls the same tools as a model would.

It never quotes lore, variables or a refusal's reason, so it can give away no secret of any card.
"""

import json
import random
import re
from collections.abc import Callable, Sequence

from django.utils.translation import gettext as _

from rooms.game.clock import AMOUNT
from rooms.llm.narrator import Answer, ToolCall, ToolResult
from rooms.turn.log import TurnLog

TARGET = 55


def words(english: str, chinese: str) -> re.Pattern[str]:
    """Matches the English words with their usual endings, and the Chinese ones anywhere."""
    stems = "|".join(f"{word.removesuffix('e')}(?:e|s|es|\\w?ed|\\w?ing)?" for word in english.split())
    return re.compile(rf"(?<![a-z])(?:{stems})(?![a-z])|{'|'.join(chinese.split())}", re.IGNORECASE)


SEARCH = words("search look examine inspect investigate study read check explore", "搜 查 看 观察 寻找 研究 读 探索")
LISTEN = words("listen eavesdrop", "听")
PERSUADE = words("persuade convince ask question charm bribe lie threaten bargain", "说服 劝 问 骗 威胁 打听 交涉")
SNEAK = words("sneak hide steal creep pick", "潜 躲 藏 偷 溜")
FORCE = words(
    "force break climb jump swim push lift attack fight hit shoot kick pry", "撬 撞 砸 爬 跳 游 推 攻击 打 踢"
)
ATTEMPT = words("try tries attempt roll open unlock", "试 检定 掷 开")
SLEEP = words("sleep camp", "睡 过夜")
WAIT = words("wait rest linger", "等 休息 歇")
TRAVEL = words("go walk travel head ride sail row return leave follow enter visit", "走 去 前往 出发 回 离开 跟 进入")


def skill_for(text: str) -> str | None:
    skills = {
        PERSUADE: _("Persuasion"),
        SEARCH: _("Perception"),
        LISTEN: _("Listening"),
        SNEAK: _("Stealth"),
        FORCE: _("Strength"),
        ATTEMPT: _("Luck"),
    }
    return next((skill for pattern, skill in skills.items() if pattern.search(text)), None)


def time_for(text: str) -> str | None:
    spans = {SLEEP: "+8 hours", WAIT: "+1 hour", TRAVEL: "+30 minutes"}
    usual = next((span for pattern, span in spans.items() if pattern.search(text)), None)
    if usual and (given := AMOUNT.search(text.lower()[:200])):
        return f"+{given[0]}"
    return usual


class RehearsalKeeper:
    def __init__(self, log: TurnLog) -> None:
        self.log = log
        self.random = random.Random(log.snapshot.seed)

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> Answer:
        if not results and (calls := self.calls()):
            return Answer("", calls)
        text = "\n\n".join(self.paragraph(number, results) for number in range(len(self.log.snapshot.inputs)))
        on_text(text)
        return Answer(text)

    def calls(self) -> list[ToolCall]:
        """Each call's id begins with the number of its input. In a round, time passes once."""
        calls: list[ToolCall] = []
        for number, (actor, text) in enumerate(self.log.snapshot.inputs):
            wanted: dict[str, dict[str, object]] = {}
            if (span := time_for(text)) and not any(call.name == "game_clock" for call in calls):
                wanted["game_clock"] = {"action": "advance", "value": span}
            if skill := skill_for(text):
                wanted["skill_check"] = {"skill_name": skill, "actor": actor.name, "target": TARGET}
            calls += [
                ToolCall(f"{number}-{name}", name, json.dumps(arguments, ensure_ascii=False))
                for name, arguments in wanted.items()
            ]
        return calls

    def paragraph(self, number: int, results: Sequence[ToolResult]) -> str:
        actor = self.log.snapshot.inputs[number].actor.name
        own = [result for result in results if result.call.id.startswith(f"{number}-")]
        sentences = [self.tell(result, actor) for result in own] or [self.random.choice(stillness())]
        if self.log.snapshot.audience is not None:
            sentences.append(_("Nobody else notices."))
        return " ".join(sentences) % {"actor": inert(actor), "time": inert(self.log.world.clock)}

    def tell(self, result: ToolResult, actor: str) -> str:
        if result.failed:
            return _("Something here will not allow it.")
        if result.call.name == "game_clock":
            return _("Time passes. It is now %(time)s.")
        rolls = [roll for roll in self.log.rolls if roll.result in result.text] or self.log.rolls
        outcome = next((roll.outcome for roll in reversed(rolls) if roll.actor == actor), None)
        return self.random.choice(outcomes()[outcome or "failure"])


def inert(text: str) -> str:
    """A player picks their own name, and it must not open an update block in the Keeper's voice."""
    return text.replace("<", "‹")


def stillness() -> list[str]:
    return [
        _("The world takes note of %(actor)s, and holds its breath."),
        _("For a moment nothing answers %(actor)s. There may be more here for someone who searches."),
        _("The moment passes quietly. %(actor)s could look around, ask someone, or move on."),
    ]


def outcomes() -> dict[str, list[str]]:
    return {
        "critical": [_("It could not have gone better: %(actor)s gets all that was hoped for, and more.")],
        "success": [_("%(actor)s manages it."), _("It takes a steady hand, but %(actor)s succeeds.")],
        "failure": [_("%(actor)s tries, and it is not enough."), _("Nothing comes of it this time, %(actor)s.")],
        "fumble": [_("It goes badly wrong, and %(actor)s is worse off than before.")],
    }
