"""Brings the cards of releases 0.1.0 and 0.2.0 up to what an import stores in 0.3.0."""

import hashlib
import json
import re
import unicodedata
from typing import Any

from django.db import migrations

# How release 0.3.0 reads a heading.
KEEPER = r"(?:keeper|game ?master|referee|gm|dm|kp|守秘人|守密人|主持人)"
NUMERAL = "一二三四五六七八九十百零〇壹贰叁"
NUMBERING = re.compile(
    rf"""^[\W_]*+(?:
        (?:part|chapter|section|scene|act|appendix)\ (?:\d+|[ivx]+|[a-z]|one|two|three|four|five)\b
      | 第[\d{NUMERAL}]+(?:部分|[章节節幕]) | 附[录錄]\ ?[\d{NUMERAL}a-z]?
      | \d+(?>\.\d+)*+ | (?:[ivx]+|[a-z])[.)] | [{NUMERAL}]+[、.)\ ]
    )?[\W_]*+""",
    re.IGNORECASE | re.VERBOSE,
)
ALONE = r"(?:[\W_]*+$|[】\]」》]? ?[:(\[【「《])"
OPENING = re.compile(
    rf"(?:(?:the )?opening(?: (?:scene|narration|text))?|greeting"
    rf"|(?:开场|開場)(?:白|[叙敘描]述|[场場]景)?|[开開]幕){ALONE}"
)
ENGLISH_HANDOUT = r"(?:player['’]?s?['’]? )?hand-?out"
CHINESE_HANDOUT = r"(?:(?:玩家)?(?:手卡|[线線]索卡片?|展示材料|文字材料|[讲講][义義])|玩家[资資]料)"
HANDOUT = re.compile(rf"{ENGLISH_HANDOUT}s?(?![a-z-])|{CHINESE_HANDOUT}", re.IGNORECASE)
KEEPER_ONLY = re.compile(
    rf"{KEEPER}(?:'?s)?(?: eyes)?[ -]only|for (?:the )?{KEEPER}\b(?! to read|')|(?:do not|don't|never) (?:read|show)"
    r"|not (?:for players|to be (?:read|shown))"
    rf"|(?:[(\[【:] ?|[—–-] ){KEEPER}(?:'?s)?(?: notes?| info\w*| version| copy| map|版本?|用)?(?:[)\]】]|$)"
    rf"|[(\[【](?:secret|spoilers?|秘密)[)\]】]|[仅僅][限供]?{KEEPER}|{KEEPER}(?:[专專]用|[须須]知|信息|[备備][注註])"
    r"|(?:玩家|pl)(?:不可[见見]|[请請]?勿[看读讀])|hidden from (?:the )?players?"
    r"|(?:勿|不要)(?:朗[读讀]|展示|[念读讀])"
)
SEALED = re.compile(
    r"(?<!\bof )(?<!\bno )\b(?:secrets?|truths?|solutions?|spoilers?|(?:the|plot|big) (?:twists?|reveal|culprit))"
    r"(?: ?(?:$|[^\w '-])| -| (?:of|about|behind|to|for|and|is|in|revealed|ahead|below|warning|alert"
    r"|history|background|backstory|identit\w++|plans?|motives?|info\w*+)\b)"
    r"|\bwhat(?:'s| is| has)? (?:really|actually|truly) (?:happen|going on)|\bwho ?(?:dunn?it|did it)|\bwho killed"
    r"|\bbehind the (?:scenes|screen)|\b(?:real|true) (?:story|identit|plan|motive)"
    r"|真相|[谜謎]底|幕[后後](?:黑手|故事|真)|真[凶兇]|[隐隱]情|真[实實](?:情[况況]|身[份分]|目的)|[隐隱]藏(?:[剧劇]情|信息|背景|[设設]定)"
    r"|(?<![无無不])[剧劇]透|(?:秘密|[机機]密|解答|幕[后後]|[内內]幕)(?!\w)"
    # Published scenarios tell what is going on under "Keeper's information".
    rf"|(?<![a-z]){KEEPER}(?:'?s)? ?(?:information|background|信息|背景)"
)
BACKGROUND = re.compile(r"background|backstory|背景")


def folded(heading: str) -> str:
    return unicodedata.normalize("NFKC", heading).replace("−", "-").replace("’", "'").strip().lower()


def is_secret(heading: str) -> bool:
    whole = folded(heading)
    return bool(SEALED.search(whole) or (KEEPER_ONLY.search(whole) and BACKGROUND.search(whole)))


def is_for_players(heading: str) -> bool:
    """An opening or a handout."""
    whole = folded(heading)
    start = NUMBERING.sub("", whole, count=1) or whole
    return bool(OPENING.match(start) or HANDOUT.match(start)) and not KEEPER_ONLY.search(whole)


def seal_entries(card: dict[str, Any]) -> None:
    """An entry began with any headings above it that have no text, and then its own title."""
    readings = {reading["heading"]: reading for reading in card["notes"].get("readings", [])}
    # The level and title of each sealed section that is not yet over.
    sealing: list[tuple[int, str]] = []
    for entry in card["entries"]:
        lines = entry["content"].split("\n")
        own = next((number for number, line in enumerate(lines) if line.lstrip("#") == f" {entry['title']}"), -1)
        for line in lines[: own + 1]:
            marks, _space, title = line.partition(" ")
            is_part = any(title.startswith(f"{above} (") and title not in readings for _level, above in sealing)
            sealing = [(level, above) for level, above in sealing if level < len(marks) + is_part]
            within = [above for _level, above in sealing]
            is_own_secret = is_secret(title) and title not in (card["name"], f"{card['name']} (2)")
            is_shown = is_for_players(title) or readings.get(title, {}).get("kind") == "characters"
            if not is_shown and (sealing or is_own_secret):
                sealing += [] if is_part else [(len(marks), title)]
                readings.get(title, {})["kind"] = "sealed"
            entry |= {"sealed": bool(sealing) and not is_shown, "within": [] if is_shown else within}
        above = lines[: max(own, 0)] if entry.get("sealed") or not sealing else []
        entry["content"] = "\n".join([*above, *lines[own + 1 :]]) or entry["title"]


def seal_modules(apps: Any, schema_editor: object) -> None:
    """Release 0.2.0 sealed no section of a module, and began each entry's text with its own heading."""
    cards = apps.get_model("cards", "Card").objects
    for pk in list(cards.values_list("pk", flat=True)):
        card = json.loads(cards.values_list("content", flat=True).get(pk=pk))
        if card.get("notes"):
            seal_entries(card)
            content = json.dumps(card, ensure_ascii=False, separators=(",", ":"))
            cards.filter(pk=pk).update(content=content, digest=hashlib.sha256(content.encode()).hexdigest())


def mark_unread_scripts(apps: Any, schema_editor: object) -> None:
    """Those releases left a card's regex scripts and schemas in its original file.

    That needs the card reader, so the `migrate` command reads them afterwards, for the cards that are marked here.
    """
    cards = apps.get_model("cards", "Card").objects
    for pk in list(cards.values_list("pk", flat=True)):
        extras = json.loads(cards.values_list("content", flat=True).get(pk=pk)).get("extras", {})
        if extras.get("regex_scripts") or extras.get("helper_scripts"):
            cards.filter(pk=pk).update(digest=f"unread-{pk}")


class Migration(migrations.Migration):
    dependencies = [("cards", "0001_initial")]

    operations = [migrations.RunPython(seal_modules), migrations.RunPython(mark_unread_scripts)]
