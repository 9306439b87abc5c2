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
MAX_HANDLERS = 200
STRIKES_TO_SUSPEND = 3

# Variables. A size is about the length of the value's JSON.
MAX_VALUE_SIZE = 200_000
MAX_TREE_SIZE = 2_000_000
MAX_DEPTH = 32
MAX_PATH_LENGTH = 1_000

# Templates.
MAX_RENDERED_LENGTH = 500_000

# The sandbox.
MEMORY_BYTES = 64 * 2**20
DISPATCH_SECONDS = 1.0
TURN_SECONDS = 10.0
MAX_MESSAGE_BYTES = 8 * 2**20
