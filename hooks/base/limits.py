"""Every limit on scripts and on what they store. Lengths count characters. docs/limits.md lists them for authors."""

MAX_SCRIPTS = 16
# Of each file of a script.
MAX_SCRIPT_LENGTH = 40_000
MAX_SCRIPT_FILES = 32

# How many calls of each kind count in one turn. A notice is the worker's own remark about a call or a field.
CALLS_PER_TURN = {
    "inject": 8,
    "narrate": 8,
    "log": 100,
    "emitUI": 8,
    "write": 64,
    "roll": 64,
    "advanceClock": 8,
    "creature": 100,
    "offer": 100,
    "notice": 100,
}
# Requests for dice or the clock in one turn, with those that were refused or rolled back.
MAX_HOST_CALLS = 200
# For one call.
MAX_REPLY_LENGTH = 32_000
TEXT_LENGTHS = {"inject": 4_000, "narrate": 2_000, "log": 2_000, "rewriteReply": MAX_REPLY_LENGTH, "denyTool": 4_000}
MAX_BLOCKS = 16
MAX_LABEL_LENGTH = 120
MAX_AUDIENCE = 200
MAX_RESULT_LENGTH = 8_000
MAX_OFFERS = 4
MAX_CREATURE_NAME = 80
# For one room.
MAX_CREATURES = 50
# For one inventory.
MAX_ITEMS, MAX_ITEM_NAME, MAX_ITEM_COUNT = 200, 80, 10**12
# For one script.
MAX_HANDLERS = 100
MAX_TRACE_STEPS = 500
STRIKES_TO_SUSPEND = 3

# Declarations: first for one script, then for a room, then for one command or tool.
MAX_DEFINITIONS = 500
MAX_DECLARED_SIZE = 500_000
MAX_TOOLS = 32
MAX_EXAMPLES = 16
MAX_EXAMPLE_LENGTH = 400
MAX_HELP_LENGTH = 500
MAX_DESCRIPTION_LENGTH = 1_000
MAX_TOOL_SIZE = 8_000
MAX_SCHEMA_DEPTH = 5

# Variables. A size is about the length of the value's JSON.
MAX_VALUE_SIZE = 200_000
MAX_TREE_SIZE = 2_000_000
MAX_DEPTH = 32
MAX_PATH_LENGTH = 1_000

# Templates.
MAX_RENDERED_LENGTH = 500_000
MAX_RENDERED_PER_TURN = 5_000_000
MAX_INCLUSIONS = 500

# The sandbox.
MEMORY_BYTES = 64 * 2**20
DISPATCH_SECONDS = 1.0
TURN_SECONDS = 10.0
MAX_MESSAGE_BYTES = 8 * 2**20
MAX_WORKERS = 256
# A worker reports enough of a value to fill any UI block, and to show where it was too long.
PREVIEW_LENGTH, PREVIEW_ITEMS, PREVIEW_DEPTH = 2_000, 20, 4
# For a worker that gets no CPU. Reaching it is no script's fault.
STALL_SECONDS = 15.0
# QuickJS gives all code one file name. Scripts follow one another from the first of these lines and ours starts on
# the second, so a line in a stack tells whose it is. Lower lines are in text given to `eval` or `JSON.parse`.
FIRST_SCRIPT_LINE = 5_000
ENGINE_LINE = 1_000_000
