"""Every limit on scripts and on what they store. Lengths count characters. docs/hooks.md explains them to authors."""

from typing import NamedTuple


class Cap(NamedTuple):
    items: int
    length: int


MAX_SCRIPTS = 16
MAX_SCRIPT_LENGTH = 40_000

# In one turn.
INJECTIONS = Cap(items=8, length=4_000)
NARRATIONS = Cap(items=8, length=2_000)
LOGS = Cap(items=100, length=2_000)
MAX_REPLY_LENGTH = 32_000
MAX_DENIAL_LENGTH = 4_000
MAX_EMISSIONS = 8
MAX_BLOCKS = 16
MAX_WRITES = 64
# For one script.
MAX_HANDLERS = 100
MAX_TRACE_STEPS = 500
STRIKES_TO_SUSPEND = 3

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
# For a worker that gets no CPU. Reaching it is no script's fault.
STALL_SECONDS = 15.0
# QuickJS gives all code one file name. Ours starts on this line, so that a lower line in a stack is a script's.
ENGINE_LINE = 100_000
