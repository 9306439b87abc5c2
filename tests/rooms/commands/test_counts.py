import pytest

from hooks.base.errors import Refusal
from rooms.commands.base import name_and_count

COUNTED = {
    ("torch", 3): ["3 torch", "3x torch", "3 x torch", "３　torch", "torch x3", "torch X3", "torch×3", "torch*3"],
    ("火把", 3): ["3个火把", "3 个 火把", "3火把", "火把x3", "火把＊３"],
    ("gold", 1200): ["1,200 gold", "１，２００ gold", '1200 "gold"'],
    ("+1 sword", 2): ["2 +1 sword", '"+1 sword" x2'],
    (".38 round", 12): ["12 .38 round", ".38 round x12"],
    ("瓶子", 3): ["3瓶子", "3个瓶子"],
    ("2 by 4", 1): ['"2 by 4"'],
}
NAMES = "10-foot pole|.38 revolver|9mm rounds|7.62mm clip|1st key|M1911|AK-47|box3|7号电池|10英尺长杆|三明治|十字架"
UNCLEAR = (
    "1.5 gold|.5 gold|-3 torch|－３ torch|+3 torch|- 3 torch|x3 torch|1/2 ration|½ ration|3-4 arrows|2d6 gold|10gp"
    "|1,20 gold|1 000 gold|3|3个|$5|three torches|A dozen eggs|三个火把|两盒火柴|十金币|gold 50|gold -5|torch (3)"
    "|torch x1.5|torch x-3|火把3个|金币+5|１．５金币|9999999999999 gold|2 torches, 3 ropes"
)


def read(text):
    return name_and_count(text, lambda name: name == "potion +1")


def test_a_count_is_read_as_people_type_it():
    for wanted, texts in COUNTED.items():
        assert [read(text) for text in texts] == [wanted] * len(texts)


def test_a_number_may_be_part_of_a_name():
    for name in [*NAMES.split("|"), "potion +1"]:
        assert read(name) == (name, 1)


def test_what_may_be_a_count_makes_no_name():
    for text in UNCLEAR.split("|"):
        with pytest.raises(Refusal, match="is unclear"):
            read(text)
