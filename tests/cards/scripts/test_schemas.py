import pytest

from cards.replies.reply import read_reply
from cards.scripts.schemas import SchemaGuard, read_schema_upload
from cards.values.tree import Tree, read_initial
from hooks.base.errors import Refusal
from hooks.base.paths import Write
from tests.cards.scripts.cards import REGISTER, calls_in, card_scripts, in_session, schema, script, warnings_in

HERO = schema("""z.object({
  hp: z.coerce.number().transform(value => _.clamp(value, 0, 100)).prefault(80),
  mood: z.enum(['calm', 'wary']).prefault('calm'),
  _born: z.number().prefault(1900),
}).transform(data => ({...data, hurt: data.hp < 50}))""")
REMOTE = script("import 'https://cdn.example/dist/schema/index.js';", name="变量结构")


class Game:
    """Fills a tree, and then plays update commands as a turn does."""

    def __init__(self, card, data, *commands):
        self.tree = data if isinstance(data, Tree) else Tree.load(data, {})
        self.writes, self.problems = [], []
        commands = read_reply(f"<UpdateVariable>{''.join(commands)}</UpdateVariable>").writes
        card = card_scripts(card) if isinstance(card, dict) else card
        _nothing, trace = in_session(lambda session: self.play(SchemaGuard([card], session), commands))
        self.data, self.warnings, self.trace = self.tree.data, warnings_in(trace), trace

    async def play(self, guard, commands):
        for write in await guard.fill(self.tree):
            self.tree.apply(write)
        for command in commands:
            try:
                writes = await guard.check(self.tree, command)
            except Refusal as refusal:
                self.problems.append(str(refusal))
                continue
            self.writes += writes
            for write in writes:
                self.tree.apply(write)


def test_a_schema_fills_clamps_derives_and_refuses():
    game = Game(HERO, {}, "_.add('hp', -500);", "_.set('mood', 'jolly');", "_.set('_born', 1);")
    assert game.data == {"hp": 0, "mood": "calm", "_born": 1900, "hurt": True}
    assert game.writes == [Write("set", ("hp",), 0), Write("set", ("hurt",), True)]
    assert ["mood" in game.problems[0], "read-only" in game.problems[1], game.warnings] == [True, True, []]


def test_a_write_that_the_schema_lets_stand_is_kept_as_it_was_asked():
    assert Game(HERO, {}, "_.add('hp', -5);//fall").writes == [Write("add", ("hp",), -5, reason="fall")]


URL = "'https://cdn.example/dist/util/mvu_zod.js'"
SHAPE = "object({hp:{z}.number().prefault(7)})"


@pytest.mark.parametrize(
    "source",
    [
        REGISTER + "$(() => { registerMvuSchema(Schema); });\nexport const Schema = z.SHAPE;",
        "import{registerMvuSchema as e}from URL;const t=z,n=t.z.SHAPE;$(()=>{e(n)});export{n as Schema};",
        "import*as m from URL;import{z as a}from'https://cdn.example/npm/zod/+esm';(0,m.registerMvuSchema)(a.SHAPE)",
        "import z, * as all from 'zod'\nimport {\n  registerMvuSchema, // ours\n} from URL\nregisterMvuSchema(z.SHAPE)",
        "import * as z from 'zod';import _ from 'lodash';import{registerMvuSchema as r}from URL;r(_.constant(z.SHAPE))",
        "const { registerMvuSchema } = await import(URL); export default registerMvuSchema(z.SHAPE);",
        "import{registerMvuSchema as e}from URL;var m={1(e){e.exports=z}},o={};m[1](o);Vue;e(o.exports.z.SHAPE)",
        REGISTER + "$(errorCatched(async () => { await waitGlobalInitialized('Mvu'); eventOn(Mvu.events.X, () => {});"
        "console.log(import.meta.url); registerMvuSchema(z.SHAPE); toastr.success('ok'); null.fails; }));",
        "// import { z } from 'nowhere';\n/* a */import{registerMvuSchema}from URL;registerMvuSchema(z.SHAPE)",
    ],
)
def test_schemas_load_as_authors_and_bundlers_write_them(source):
    game = Game(script(source.replace("URL", URL).replace("SHAPE", SHAPE.replace("{z}", "z"))), {})
    assert (game.data, game.warnings) == ({"hp": 7}, [])


BAG = schema("""z.object({
  bag: z.record(z.string(), z.object({count: z.number()})).transform(bag => _.pickBy(bag, item => item.count > 0)),
  crew: z.array(z.object({name: z.string()})).optional(),
  seen: z.record(z.string(), z.number()).optional(),
  rank: z.union([z.number(), z.string()]).prefault(1),
})""")


def test_keys_that_others_added_are_kept_and_the_models_inventions_are_not():
    data = {"bag": {"rope": {"count": 1, "note": "a"}}, "crew": [{"name": "Al"}, {"name": "Cy", "spy": True}], "own": 1}
    commands = "_.set('bag.rope.note', 'b');", "_.remove('crew', 0);", "_.set('bag.rope.colour', 'red');"
    game = Game(BAG, data, *commands)
    assert game.data == {
        "bag": {"rope": {"count": 1, "note": "b"}},
        "crew": [{"name": "Cy", "spy": True}],
        "own": 1,
        "rank": 1,
    }
    assert ["no place" in problem for problem in game.problems] == [True]


def test_a_transform_may_remove_what_a_write_used_up():
    assert Game(BAG, {"bag": {"rope": {"count": 1}}}, "_.add('bag.rope.count', -1);").data["bag"] == {}


def test_the_schema_decides_types_and_missing_containers():
    commands = "_.insert('crew', {name: 'Al'});", "_.insert('seen', '0', 1);", "_.set('rank', 'mate');"
    data = Game(BAG, {"bag": {}}, *commands).data
    assert data == {"bag": {}, "crew": [{"name": "Al"}], "seen": {"0": 1}, "rank": "mate"}


def test_a_deleted_key_with_a_default_comes_back():
    assert Game(HERO, {"hp": 60}, "_.remove('status_current_variables.hp');").data["hp"] == 80


def test_two_texts_are_a_list_and_not_a_described_leaf():
    card = schema("z.object({duo: z.array(z.string())})")
    game = Game(card, read_initial('{"duo": ["Al", "Cy"]}'), "_.set('duo', ['Bo']);")
    assert game.data == {"duo": ["Bo"]}


def test_while_one_value_does_not_fit_writes_are_still_checked_with_one_warning():
    game = Game(HERO, {"hp": 1, "mood": "odd"}, "_.set('hp', 500);", "_.set('hp', {});", "_.set('mood', 'odder');")
    assert game.data == {"hp": 100, "mood": "odd", "_born": 1900, "hurt": False}
    assert len(game.problems) == 2
    assert ["does not fit" in warning for warning in game.warnings] == [True]


def test_a_value_that_the_tree_lacks_does_not_switch_the_schema_off():
    card = schema("z.object({hp: z.number().max(9), bo: z.object({name: z.string()})})")
    game = Game(card, {"hp": 1, "bo": {}}, "_.set('hp', 5);", "_.set('hp', 50);")
    assert (game.data, len(game.problems)) == ({"hp": 5, "bo": {}}, 1)


@pytest.mark.usefixtures("short_limit")
@pytest.mark.parametrize(
    "card",
    [
        script(REGISTER + "for (;;);"),
        script(REGISTER + "throw Error('boom')"),
        script(REGISTER + "}{"),
        script(REGISTER + "await new Promise(() => {})"),
        schema("42"),
        schema("z.any().transform(() => { for (;;); })"),
        schema("z.any().transform(() => 'rubbish')"),
        schema("z.any().transform(() => undefined)"),
        schema("z.any().transform(() => ({hp: NaN}))"),
        schema("z.any().transform(async data => data)"),
        schema("z.any().transform(() => _.set({}, Array(99).fill('a'), 1))"),
    ],
)
def test_a_bad_schema_is_skipped_with_one_warning_and_play_goes_on(card):
    game = Game(card, {"hp": 1}, "_.set('hp', 2);", "_.add('hp', 1);")
    assert (game.data, len(game.warnings)) == ({"hp": 3}, 1)


@pytest.mark.parametrize(
    "command",
    [
        "_.set('me._id', 2);",
        "_.insert('me', '_id', 2);",
        "_.insert('me', {_id: 2});",
        "_.remove('me', '_id');",
        "_.move('me.age', 'me._id');",
        "_.set('me', {age: 3});",
    ],
)
def test_underscore_keys_are_read_only_even_if_the_schema_is_not_at_hand(command):
    game = Game(REMOTE, {"me": {"_id": 1, "age": 3}}, command)
    assert (game.data, game.trace.steps) == ({"me": {"_id": 1, "age": 3}}, [])


def test_without_a_schema_writes_pass_untouched():
    game = Game(card_scripts(), {"_id": 1}, "_.set('_id', 2);")
    assert (game.data, game.trace.steps) == ({"_id": 2}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_upload_stands_in_for_a_schema_behind_a_url(encoding):
    source = (
        "export const Schema = z.object({血: z.number().prefault(7)});\r\nexport type Schema = z.output<typeof Schema>;"
    )
    card = card_scripts(REMOTE).adjusted("Ada", [], read_schema_upload(source.encode(encoding)))
    assert (Game(card, {}).data, card.schema_urls) == ({"血": 7}, ())


@pytest.mark.parametrize("content", [b"", b"<html>registerMvuSchema", b" " * 3_000_000])
def test_an_upload_that_is_no_schema_is_refused(content):
    with pytest.raises(Refusal, match="schema"):
        read_schema_upload(content)


def test_a_coerced_value_is_stored_although_python_finds_it_equal():
    assert Game(schema("z.object({lit: z.coerce.boolean()})"), {"lit": False}, "_.set('lit', 1);").data["lit"] is True


def test_two_cards_schemas_each_check_their_own_keys():
    both = card_scripts(HERO, schema("z.object({gold: z.number().min(0).prefault(5)})"))
    game = Game(both, {}, "_.add('gold', 1);", "_.add('gold', -9);", "_.add('hp', 99);")
    assert (game.data["gold"], game.data["hp"], len(game.problems)) == (6, 100, 1)


def test_branches_that_a_write_leaves_alone_still_count():
    fields = "z.object({most: z.number(), hp: z.number(), turns: z.number().transform(turns => turns + 1)})"
    data, commands = {"most": 2, "hp": 0, "turns": 0}, "_.add('hp', 1);" * 3
    assert Game(schema(fields), data, commands).data == {"most": 2, "hp": 3, "turns": 4}
    assert Game(schema(fields + ".refine(all => all.hp <= all.most)"), data, commands).data["hp"] == 2


def test_a_schema_that_was_loaded_ahead_costs_one_call_for_a_write():
    async def play(session):
        guard = SchemaGuard([card_scripts(HERO)], session)
        await guard.load()
        return await guard.check(Tree(), Write("set", ("hp",), 500))

    checked, trace = in_session(play)
    assert (Write("set", ("hp",), 100) in checked, calls_in(trace)) == (True, 2)
