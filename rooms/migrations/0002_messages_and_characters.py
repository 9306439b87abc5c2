import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import rooms.fields


class Migration(migrations.Migration):
    dependencies = [
        ("rooms", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Character",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60, verbose_name="name")),
                ("description", models.TextField(blank=True, verbose_name="description")),
                ("portrait", models.FileField(blank=True, max_length=200, upload_to="", verbose_name="portrait")),
                ("is_imported", models.BooleanField(default=False, editable=False)),
                ("is_made_ahead", models.BooleanField(default=False, editable=False)),
            ],
            options={
                "verbose_name": "character",
                "verbose_name_plural": "characters",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveBigIntegerField()),
                ("changed_seq", models.PositiveBigIntegerField()),
                ("key", models.CharField(max_length=40)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("input", "Input"),
                            ("command", "Command"),
                            ("dictation", "Dictation"),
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
                        ],
                        max_length=10,
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=60)),
                ("audience", rooms.fields.JSONTextField(null=True)),
                ("text", models.TextField(blank=True)),
                ("model_text", models.TextField(blank=True)),
                ("details", rooms.fields.JSONTextField(default=dict)),
                ("is_removed", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "message",
                "verbose_name_plural": "messages",
                "ordering": ["seq", "id"],
            },
        ),
        migrations.CreateModel(
            name="Recap",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("input_tokens", models.PositiveIntegerField(default=0, verbose_name="tokens in")),
                ("cached_tokens", models.PositiveIntegerField(default=0, verbose_name="of which cached")),
                ("output_tokens", models.PositiveIntegerField(default=0, verbose_name="tokens out")),
                ("digest", models.CharField(max_length=64)),
                ("text", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="hookscript",
            name="declarations",
            field=rooms.fields.JSONTextField(default=dict),
        ),
        migrations.AddField(
            model_name="hookscript",
            name="declared_digest",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="hookscript",
            name="render_strikes",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="importedcard",
            name="has_defaults",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="importedcard",
            name="regexes_off",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="importedcard",
            name="schema_source",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="modelprofile",
            name="max_output_tokens",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Leave empty for the provider's own default.",
                null=True,
                validators=[django.core.validators.MinValueValidator(1)],
                verbose_name="output limit in tokens",
            ),
        ),
        migrations.AddField(
            model_name="modelprofile",
            name="reasoning_effort",
            field=models.CharField(
                blank=True,
                choices=[
                    ("none", "none"),
                    ("minimal", "minimal"),
                    ("low", "low"),
                    ("medium", "medium"),
                    ("high", "high"),
                    ("xhigh", "xhigh"),
                    ("max", "max"),
                ],
                help_text="Leave empty for the provider's own default.",
                max_length=10,
                verbose_name="reasoning effort",
            ),
        ),
        migrations.AddField(
            model_name="modelprofile",
            name="temperature",
            field=models.FloatField(
                blank=True,
                help_text="Leave empty for the provider's own default.",
                null=True,
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(2)],
                verbose_name="temperature",
            ),
        ),
        migrations.AddField(
            model_name="modelprofile",
            name="top_p",
            field=models.FloatField(
                blank=True,
                help_text="Leave empty for the provider's own default.",
                null=True,
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)],
                verbose_name="top-p",
            ),
        ),
        migrations.AddField(
            model_name="room",
            name="daily_tokens",
            field=models.PositiveBigIntegerField(
                blank=True,
                help_text="Leave empty for the server's own cap. 0 means no cap.",
                null=True,
                verbose_name="tokens a day",
            ),
        ),
        migrations.AddField(
            model_name="room",
            name="pace",
            field=models.CharField(
                choices=[
                    (
                        "each",
                        "The Keeper answers each action by itself. This suits one player, or a slow game by post.",
                    ),
                    (
                        "round",
                        "The Keeper waits until everyone has acted, and answers all at once. This suits a group.",
                    ),
                ],
                default="each",
                max_length=10,
                verbose_name="pace",
            ),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="declared_seats",
            field=rooms.fields.JSONTextField(default=list),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="expects_reasoning",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="has_free_characters",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="has_handouts",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="last_changes",
            field=rooms.fields.JSONTextField(default=list),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="lore_memory",
            field=rooms.fields.JSONTextField(default=dict),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="open_turn_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="render_due",
            field=models.PositiveBigIntegerField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="rendered",
            field=rooms.fields.JSONTextField(default=dict),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="rules",
            field=rooms.fields.JSONTextField(default=dict),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="sheets",
            field=rooms.fields.JSONTextField(default=dict),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="shown_leaves",
            field=rooms.fields.JSONTextField(null=True),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="sidebar",
            field=rooms.fields.JSONTextField(default=dict),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="skipped_writes",
            field=rooms.fields.JSONTextField(default=list),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="summary",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rooms.summary"
            ),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="token_factor",
            field=models.FloatField(default=1),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="trace_digests",
            field=rooms.fields.JSONTextField(default=list),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="usage_day",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="roomstate",
            name="usage_tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="seat",
            name="address_hash",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="seat",
            name="inputs_reset_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="seat",
            name="inputs_sent",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="summary",
            name="public_text",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="turn",
            name="audience",
            field=rooms.fields.JSONTextField(null=True),
        ),
        migrations.AddField(
            model_name="turn",
            name="ended_seq",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="turn",
            name="kind",
            field=models.CharField(
                choices=[("action", "action"), ("narration", "narration"), ("command", "command")],
                default="action",
                max_length=10,
                verbose_name="kind",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="unpinned_facts",
            field=rooms.fields.JSONTextField(default=list),
        ),
        migrations.AddField(
            model_name="variable",
            name="declared_by",
            field=models.CharField(blank=True, max_length=220),
        ),
        migrations.AlterField(
            model_name="room",
            name="model_profile",
            field=models.ForeignKey(
                blank=True,
                help_text="Leave empty for the server's own model, or the rehearsal keeper if it has none.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="rooms.modelprofile",
                verbose_name="model",
            ),
        ),
        migrations.AlterField(
            model_name="summary",
            name="cached_tokens",
            field=models.PositiveIntegerField(default=0, verbose_name="of which cached"),
        ),
        migrations.AlterField(
            model_name="summary",
            name="input_tokens",
            field=models.PositiveIntegerField(default=0, verbose_name="tokens in"),
        ),
        migrations.AlterField(
            model_name="summary",
            name="output_tokens",
            field=models.PositiveIntegerField(default=0, verbose_name="tokens out"),
        ),
        migrations.AlterField(
            model_name="turn",
            name="created_at",
            field=models.DateTimeField(default=django.utils.timezone.now, verbose_name="created"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["room", "ended_seq"], name="turns_by_end"),
        ),
        migrations.AddField(
            model_name="character",
            name="room",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="characters",
                to="rooms.room",
                verbose_name="room",
            ),
        ),
        migrations.AddField(
            model_name="character",
            name="seat",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="rooms.seat",
                verbose_name="seat",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="room",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="rooms.room"
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="seat",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rooms.seat"
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="turn",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="rooms.turn",
            ),
        ),
        migrations.AddField(
            model_name="recap",
            name="room",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="recaps", to="rooms.room"
            ),
        ),
        migrations.AddConstraint(
            model_name="character",
            constraint=models.UniqueConstraint(fields=("room", "name"), name="one_character_of_a_name_per_room"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["room", "seq"], name="messages_in_order"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["room", "changed_seq"], name="messages_by_change"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["turn", "room", "kind"], name="messages_by_turn"),
        ),
        migrations.AddIndex(
            model_name="recap",
            index=models.Index(fields=["room", "digest"], name="recaps_by_story"),
        ),
    ]
