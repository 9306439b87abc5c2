"""The columns that are new in release 0.3.0. The next migration fills those for which no default will do."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import migrations, models

from rooms.fields import JSONTextField
from rooms.models.room import new_seed, new_version

REFEREE = [
    ("auto", "The referee is on if the room has a rule skill, a script's tool or a sealed section."),
    ("on", "The referee is on. It rules before each narration, and keeps the books after it."),
    ("off", "The referee is off. The narrator does every job, and reads sealed sections too."),
]
DICE = [
    ("players", "Players roll their own checks, with a button, and the Keeper waits for them."),
    ("keeper", "The Keeper rolls every check."),
]
PACES = [
    ("each", "The Keeper answers each action by itself. This suits one player."),
    ("round", "The Keeper waits until everyone has acted, and answers all at once. This suits a group."),
    ("post", "The Keeper waits for every player, online or not, for some hours. This suits a game by post."),
]
MESSAGE_KINDS = [
    ("input", "Input"),
    ("command", "Command"),
    ("dictation", "Dictation"),
    ("cue", "Cue"),
    ("pick", "Pick"),
    ("opening", "Opening"),
    ("reply", "Reply"),
    ("aside", "Aside"),
    ("handout", "Handout"),
    ("recap", "Recap"),
    ("dice", "Dice"),
    ("blocks", "Blocks"),
    ("panel", "Panel"),
    ("notice", "Notice"),
    ("hand_roll", "Hand Roll"),
    ("hand_shown", "Hand Shown"),
    ("note", "Note"),
    ("talk", "Talk"),
    ("answer", "Answer"),
]


class Migration(migrations.Migration):
    dependencies = [("rooms", "0006_complete_first_traces")]

    operations = [
        migrations.CreateModel(
            "ReasoningHabit",
            [
                ("model", models.TextField(primary_key=True, serialize=False)),
                ("begins_in_reasoning", models.BooleanField()),
            ],
        ),
        migrations.AddField("room", "seed", models.PositiveBigIntegerField(default=new_seed, editable=False)),
        migrations.AddField(
            "room", "referee", models.CharField("referee", choices=REFEREE, default="auto", max_length=4)
        ),
        migrations.AddField(
            "room",
            "referee_profile",
            models.ForeignKey(
                "rooms.modelprofile",
                models.PROTECT,
                blank=True,
                help_text="For the ruling and the record. Leave empty for the room's model.",
                null=True,
                related_name="+",
                verbose_name="referee's model",
            ),
        ),
        migrations.AddField("room", "dice", models.CharField("dice", choices=DICE, default="keeper", max_length=10)),
        migrations.AddField("room", "is_whole", models.BooleanField(default=True, editable=False)),
        migrations.AddField(
            "room",
            "journal_with_cards",
            models.BooleanField(
                "keep the journal, inventories and deadlines with a SillyTavern card too", default=False
            ),
        ),
        migrations.AddField(
            "room",
            "post_hours",
            models.FloatField(
                "hours to wait by post", default=24, validators=[MinValueValidator(0), MaxValueValidator(720)]
            ),
        ),
        migrations.AlterField("room", "pace", models.CharField("pace", choices=PACES, default="each", max_length=10)),
        migrations.AddField("roomstate", "version", models.PositiveBigIntegerField(default=new_version)),
        migrations.AddField("roomstate", "parts", JSONTextField(default=dict)),
        migrations.AddField("roomstate", "facts", JSONTextField(default=dict)),
        migrations.AddField("roomstate", "hand_edits", JSONTextField(default=dict)),
        migrations.AddField("roomstate", "journal", JSONTextField(default=dict)),
        migrations.AddField("roomstate", "chapter", models.PositiveBigIntegerField(default=0)),
        migrations.AddField("roomstate", "round_number", models.PositiveIntegerField(default=1)),
        migrations.AddField("roomstate", "waiting_since", JSONTextField(default=dict)),
        migrations.AddField(
            "seat", "number", models.PositiveBigIntegerField(default=0, editable=False), preserve_default=False
        ),
        migrations.AddField(
            "character", "number", models.PositiveBigIntegerField(default=0, editable=False), preserve_default=False
        ),
        migrations.AddField("character", "owner_number", models.PositiveBigIntegerField(editable=False, null=True)),
        migrations.AddField("character", "claim", JSONTextField(default=dict, editable=False)),
        migrations.AddField("character", "chapter", models.PositiveBigIntegerField(editable=False, null=True)),
        migrations.AddField("importedcard", "chapter", models.PositiveBigIntegerField(editable=False, null=True)),
        migrations.AddField("turn", "wordings", JSONTextField(default=list)),
        migrations.AddField("turn", "wording", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField("turn", "corrected", JSONTextField(default=list)),
        migrations.AlterField("message", "kind", models.CharField(choices=MESSAGE_KINDS, max_length=10)),
    ]
