"""What a heading says its section is. A heading that could mean something else leaves its section as lore."""

import re

from hooks.base.text import fold

KEEPER = r"(?:keeper|game ?master|referee|gm|dm|kp|守秘人|守密人|主持人)"
NUMERAL = "一二三四五六七八九十百零〇壹贰叁"
# "2.", "3.1", "IV.", "(a)", "一、", "第二章", "Part 1:", "Appendix B:", and symbols such as an emoji.
NUMBERING = re.compile(
    rf"""^[\W_]*+(?:
        (?:part|chapter|section|scene|act|appendix)\ (?:\d+|[ivx]+|[a-z]|one|two|three|four|five)\b
      | 第[\d{NUMERAL}]+(?:部分|[章节節幕]) | 附[录錄]\ ?[\d{NUMERAL}a-z]?
      | \d+(?:\.\d+)*+ | (?:[ivx]+|[a-z])[.)] | [{NUMERAL}]+[、.)\ ]
    )?[\W_]*+""",
    re.IGNORECASE | re.VERBOSE,
)
# The heading ends here, or goes on in a bracket or after a colon.
ALONE = r"(?:[\W_]*+$|[】\]」》]? ?[:(\[【「《])"
OPENING = re.compile(
    rf"(?:(?:the )?opening(?: (?:scene|narration|text))?|greeting"
    rf"|(?:开场|開場)(?:白|[叙敘描]述|[场場]景)?|[开開]幕){ALONE}"
)
ENGLISH_HANDOUT = r"(?:player['’]?s?['’]? )?hand-?out"
CHINESE_HANDOUT = r"(?:(?:玩家)?(?:手卡|[线線]索卡片?|展示材料|文字材料|[讲講][义義])|玩家[资資]料)"
HANDOUT = re.compile(rf"{ENGLISH_HANDOUT}s?(?![a-z-])|{CHINESE_HANDOUT}", re.IGNORECASE)
# A bare "Handouts" or "手卡", as stands over a group of them.
HANDOUT_LIST = re.compile(rf"{ENGLISH_HANDOUT}s(?![a-z-])|{CHINESE_HANDOUT}$")
HANDOUT_NUMBER = re.compile(
    r"[】\] ]*+(?:(?:#|No\.)? ?\d{1,3}+(?!\d)(?:[.-]\d++)*+[a-z]?(?![a-z])|[①-⑳]"
    rf"|(?:[A-Z]\d*+|[IVX]++|[{NUMERAL}]++)(?= ?(?:[^\w ']|$)))?"
)
CHARACTERS = re.compile(
    r"(?:(?:choose|pick|meet|an?|the|y?our|two|three|four|five|six|player(?:s'|'s)?|playable|sample|example"
    r"|ready[- ]made|pre[- ]?(?:made|generated|gen|rolled))[ -])*+"
    r"(?:characters?|investigators?|pcs|pre-?gens|party|heroes|adventurers)"
    r"(?: (?:sheets|stats|list|roster|table|to (?:play|claim|choose from)|for (?:the players|players|this \w++)))?"
    rf"{ALONE}|(?:[预預](?:[设設制置]|生成)的?|玩家|可[选選]|示例|推[荐薦])*+(?:[调調]查[员員]|角色|人物|pc)(?:卡|表|列表|名[单單]|一[览覽])?{ALONE}"
)
PLAYERS_WORD = re.compile(r"characters|investigators|[调調]查[员員]|角色")
NOT_PLAYERS = re.compile(r"npc|non[- ]?play|非玩家|villain|enem(?:y|ies)|suspects|反派|敌人")
KEEPER_ONLY = re.compile(
    rf"{KEEPER}(?:'?s)?(?: eyes)?[ -]only|for (?:the )?{KEEPER}\b(?! to read|')|(?:do not|don't|never) (?:read|show)"
    rf"|not (?:for players|to be (?:read|shown))|[(\[【:] ?{KEEPER}(?:'?s)?(?: notes?| info\w*)?(?:[)\]】]|$)"
    rf"|[(\[【](?:secret|spoilers?|秘密)[)\]】]|[仅僅][限供]?{KEEPER}|{KEEPER}(?:[专專]用|[须須]知|信息|[备備][注註])"
    r"|(?:勿|不要)(?:朗[读讀]|展示|[念读讀])"
)
# "The truth about Tam" and "Tam (SECRET)", but not "The secret door" or "Hall of Secrets".
SEALED = re.compile(
    r"(?<!\bof )(?<!\bno )\b(?:secrets?|truths?|solutions?|spoilers?)"
    r"(?: ?(?:$|[^\w '-])| -| (?:of|about|behind|to|for|and|is|in|revealed|ahead|below|warning|alert"
    r"|history|background|backstory|identit\w++|plans?|motives?|info\w*+)\b)"
    r"|\bwhat(?:'s| is| has)? (?:really|actually|truly) (?:happen|going on)|\bwhodunn?it|\bthe (?:real|true) story"
    r"|真相|[谜謎]底|真[凶兇]|(?<![无無不])[剧劇]透|(?:秘密|[机機]密|解答|幕[后後]|[内內]幕)(?!\w)"
)
APPENDIX = re.compile(r"appendi|附[录錄]")
TRAILING_REMARK = re.compile(r" ?[(（\[【][^()（）\[\]【】]*+[)）\]】]$")
PUNCTUATION = " :：.．、,，-–—|·"
WRAPPED = re.compile(r"[(（\[【「《“\"]([^()（）\[\]【】「」《》“”\"]++)[)）\]】」》”\"]")


class Meaning:
    def __init__(self, heading: str) -> None:
        whole = fold(heading).replace("’", "'")
        start = unnumbered(whole)
        self.is_keepers = bool(KEEPER_ONLY.search(whole))
        self.is_sealed = bool(SEALED.search(whole))
        self.is_npcs = bool(NOT_PLAYERS.search(whole))
        self.is_opening = bool(OPENING.match(start)) and not self.is_keepers
        self.is_handout = bool(HANDOUT.match(start)) and not self.is_keepers
        self.is_handout_list = bool(HANDOUT_LIST.match(start))
        self.is_appendix = bool(APPENDIX.match(whole)) or self.is_handout_list
        may_be_players = not (self.is_npcs or self.is_keepers)
        self.is_characters = bool(CHARACTERS.match(start)) and may_be_players
        # As "Characters of the valley" does, whom the players may or may not be meant to play.
        self.mentions_characters = bool(PLAYERS_WORD.search(whole)) and may_be_players


def handout_title(heading: str) -> str:
    """ "Handout 2: The letter (after the storm)" is "The letter" to players. "Handout 2" has no other title."""
    words = unnumbered(heading)
    label = HANDOUT.match(words)
    number = HANDOUT_NUMBER.match(words, label.end()) if label else None
    if not number:
        return words
    title = words[number.end() :].lstrip(PUNCTUATION + "】]")
    # In "Handout 2 (after the storm)" the brackets hold a remark, and in "Handout (The letter)" all the title there is.
    is_numbered = any(map(str.isalnum, number[0]))
    title = TRAILING_REMARK.sub("", title) or ("" if is_numbered and title.startswith(("(", "（")) else title)
    if wrapped := WRAPPED.fullmatch(title):
        title = wrapped[1]
    return title.strip() or words[: number.end()].strip(" 】]")


def unnumbered(heading: str) -> str:
    return NUMBERING.sub("", heading, count=1) or heading
