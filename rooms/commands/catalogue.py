"""Every built-in command: its usage, its help, who may use it, and what it runs."""

from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from hooks.base.text import text_in
from rooms.actions import Answer, cards, characters, inputs, messages, openings, rounds, safety, scripts, sheets, turns
from rooms.commands import keeping, play
from rooms.commands.base import QUEUED, SENT, Call, anyone, calls, keepers
from rooms.game.commands import ScriptFeatures


def show_help(call: Call) -> Answer:
    offered = commands_for(call.member.is_keeper, call.rules, call.member.room.locale)
    return Answer("\n".join(f"{command['usage']} — {command['help']}" for command in offered))


COMMANDS = [
    anyone(".help", _("List the commands."), show_help),
    # Dice, talk and rounds.
    anyone(_(".r <dice> [reason]"), _("Roll dice in the open."), play.roll),
    anyone(_(".rh <dice> [reason]"), _("Roll so that only you and the keepers see it."), play.roll),
    anyone(_(".ooc <text>"), _("Talk to the table, outside the story."), calls(messages.talk, Call.text, says=SENT)),
    anyone(_(".w <name> <text>"), _("Whisper to someone at the table."), play.whisper),
    anyone(_(".secret [@name] <action>"), _("Act so that only you, those named and the keepers see it."), play.secret),
    anyone(
        ".pass",
        _("Do nothing in this round."),
        calls(rounds.pass_round, Call.number, says=_("You pass in this round.")),
    ),
    anyone(".go", _("Go on without waiting for the others to act or roll."), play.go_on),
    anyone(".recap [all]", _("Hear the story so far. With “all”, a keeper gives it to the whole table."), play.recap),
    # Safety.
    anyone(
        _(".x [topic]"),
        _("Stop the Keeper, or cover its latest reply. Nobody is told who did."),
        calls(safety.use_x_card, Call.text),
    ),
    anyone(".limits list", _("List what the story keeps away from."), play.list_limits),
    anyone(_(".limits add <topic>"), _("Add a limit, unnamed."), calls(safety.add_limit, Call.name)),
    keepers(_(".limits remove <topic>"), _("Remove a limit."), calls(safety.remove_limit, Call.name)),
    # The journal.
    anyone(_(".journal [words]"), _("Read or search the journal."), play.read_journal),
    anyone(
        _(".journal add <title>: <text>"),
        _("Write in the journal. A player's note is private until it is shared."),
        play.add_entry,
    ),
    anyone(_(".share <title> [@name]"), _("Share a private entry or handout."), play.share),
    # Characters and creatures.
    anyone(_(".st [name=value …]"), _("Show your sheet, or change it. .st del <name> clears a value."), play.use_sheet),
    anyone(".pc list", _("List the characters that are free."), play.list_free),
    anyone(_(".pc claim <name>"), _("Play a free character."), play.claim),
    anyone(".pc drop", _("Stop playing an imported or claimed character."), calls(characters.drop_character)),
    anyone(".pc export", _("Save your character as a file."), play.export),
    keepers(".npc list", _("List the creatures, with their numbers."), keeping.list_creatures),
    keepers(
        _(".npc add <name> [x3] [hp=11 …]"),
        _("Add creatures. Without numbers, they take the module's."),
        keeping.add_creatures,
    ),
    keepers(_(".npc remove <name>"), _("Remove a creature."), calls(sheets.remove_creature, Call.name)),
    anyone(".inv", _("Show your inventory."), play.show_inventory),
    anyone(_(".inv add [n] <item>"), _("Add to your inventory."), play.change_item),
    anyone(_(".inv drop [n] <item>"), _("Take out of your inventory."), play.change_item),
    anyone(_(".give <name> [n] <item>"), _("Hand an item over."), play.give),
    # The story and its turns.
    keepers(_(".narrate <text>"), _("Narrate in the Keeper's voice."), calls(inputs.narrate, Call.text, says=QUEUED)),
    keepers(_(".note <text>"), _("Direct the AI Keeper's next turn, unseen."), calls(messages.leave_note, Call.text)),
    keepers(_(".edit <text>"), _("Replace the text of the latest reply."), calls(messages.edit_reply, Call.text)),
    keepers(
        _(".show <title> [@name]"), _("Show a handout or an attached picture, or list the handouts."), keeping.show
    ),
    keepers(_(".pace [each|round|post [hours]]"), _("Answer each action by itself, or a round at once."), keeping.pace),
    keepers(".dice [players|keeper]", _("Say who rolls the players' checks."), keeping.choose),
    keepers(".referee [on|off|auto]", _("Rule before each narration, and keep the books after it."), keeping.choose),
    keepers(_(".reveal <title>"), _("Open a sealed section to the narrator, or list them."), keeping.reveal),
    anyone(
        ".takeback",
        _("Take back the latest change that the record made to your sheet."),
        calls(turns.take_back_change, Call.text),
    ),
    keepers(".undo [n]", _("Take back the last turn, or the last n."), calls(turns.undo, Call.number)),
    keepers(".retry [n]", _("Play a failed turn, or the last one, again."), calls(turns.retry, Call.number)),
    keepers(
        ".reword [n]",
        _("Tell the latest reply anew with the same dice, or show its wording n."),
        calls(turns.reword, Call.number),
    ),
    keepers(".cancel", _("Stop the running turn."), calls(turns.cancel)),
    # Cards and skills.
    anyone(
        _(".import <file> [world]"),
        _("Play the character on a card. With “world”, a keeper installs the whole card in the room."),
        play.import_card,
    ),
    keepers(".card list", _("List the room's cards."), keeping.list_cards),
    keepers(_(".card remove <name>"), _("Remove a card."), calls(cards.remove_card, Call.name)),
    keepers(".card status", _("Show players what a status page would."), calls(cards.show_status)),
    keepers(".opening [n]", _("List the cards' openings, or pick one."), keeping.pick_opening),
    keepers(".begin", _("Have the AI Keeper open the story."), calls(openings.begin, says=QUEUED)),
    keepers(
        _(".chapter <module>"),
        _("Start the next module, and retire the earlier ones."),
        calls(cards.start_chapter, Call.name),
    ),
    anyone(".skill list", _("List the skills."), play.list_skills),
    keepers(".skill enable <id>", _("Enable a skill."), keeping.enable_skill),
    keepers(".skill disable <id>", _("Disable a skill."), calls(scripts.disable_skill, Call.name)),
    keepers(".hooks", _("Show the state of each script."), keeping.list_hooks),
    # Variables and deadlines.
    keepers(_(".var list [path]"), _("List the variables and the card tree."), keeping.list_variables),
    keepers(
        _(".var define <id> <kind> [min=0] [max=9] [default=1] [options=a,b] [visibility=keeper]"),
        _("Declare a variable. The kinds are number, bool, text and enum."),
        keeping.define,
    ),
    keepers(_(".var set <name> <value>"), _("Set a variable."), keeping.write),
    keepers(_(".var add <name> <number>"), _("Add to a number."), keeping.write),
    keepers(_(".var delete <name>"), _("Delete a variable or a value."), keeping.delete),
    keepers(
        _(".var expose <path or *> [--all]"),
        _("Show players part of the card tree. With --all, also what you hid inside it."),
        keeping.expose,
    ),
    keepers(_(".var hide <path or *>"), _("Hide it again."), keeping.expose),
    keepers(_(".at <time> <note>"), _("Set the AI Keeper a deadline, or list them."), keeping.set_alarm),
]


def commands_for(is_keeper: bool, rules: ScriptFeatures, locale: str) -> list[dict[str, str]]:
    """As `.help` and the page's suggestions list them."""
    built_in = [
        {"name": command.name, "usage": gettext(command.usage), "help": gettext(command.help)}
        for command in COMMANDS
        if (is_keeper or command.for_players) and command.name not in rules.commands
    ]
    declared = [command.declaration for command in rules.commands.values()]
    return built_in + [
        {"name": one.name, "usage": text_in(one.usage, locale) or f".{one.name}", "help": text_in(one.help, locale)}
        for one in declared
        if is_keeper or not one.keepers
    ]
