"""Every macro that we know, in lower case."""

TAKES_ANY = -1

# The card's own texts.
FIELDS = {
    "description": "description",
    "personality": "personality",
    "scenario": "scenario",
    "mesexamples": "examples",
    "mesexamplesraw": "examples",
    "charprompt": "system_prompt",
    "charinstruction": "post_history",
    "chardepthprompt": "depth_prompt",
    "creatornotes": "creator_notes",
}
# `original` is the prompt that a card's own replaces. Ours is never replaced, so it is there already.
FIXED = {"newline": "\n", "space": " ", "trim": "", "noop": "", "original": "", "else": "", "/if": ""}
SCENE = (
    *("user", "persona", "group", "input", "lastmessage", "lastusermessage", "lastcharmessage", "lastmessageid"),
    *("time", "date", "weekday", "isotime", "isodate"),
)
# The shorthand operator that each variable macro stands for. A room is one chat, so its globals are its variables.
VARIABLES = {
    f"{verb}{scope}var": operator
    for verb, operator in {"get": "", "set": "=", "add": "+=", "inc": "++", "dec": "--"}.items()
    for scope in ("", "global")
}
STATE = {
    f"{verb}_{scope}_variable"
    for verb in ("get", "format")
    for scope in ("message", "chat", "character", "preset", "global")
}

COMMENTS = ("//", "comment")

# The most arguments that each takes. The last one keeps any further "::".
ARITY = {
    **dict.fromkeys([*FIELDS, *FIXED, *SCENE, "char"], 0),
    **dict.fromkeys([*STATE, "roll", *COMMENTS, "outlet", "reverse", "hidden_key", "."], 1),
    **dict.fromkeys([*VARIABLES, "if"], 2),
    **dict.fromkeys(["random", "pick"], TAKES_ANY),
}
# These give one room the same text in every turn. "?" is a whole `if` block.
CONSTANT = frozenset([*FIXED, "char", "pick", "reverse", "hidden_key", "?"])
# These print nothing.
WRITE_ONLY = frozenset(name for name, operator in VARIABLES.items() if operator in ("=", "+="))
# These give another text in most turns, or whenever another player acts.
EVER_CHANGING = frozenset(
    [
        *("user", "persona", "random", "roll", "input"),
        *("lastmessage", "lastusermessage", "lastcharmessage", "lastmessageid"),
    ]
)
