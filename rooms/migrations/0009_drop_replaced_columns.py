"""Drops what has moved or is now worked out in memory. Turns and messages name their seat by its number."""

from django.db import migrations, models

from rooms.fields import AudienceField


class Migration(migrations.Migration):
    dependencies = [("rooms", "0008_fill_new_columns")]

    operations = [
        migrations.DeleteModel("fact"),
        migrations.RemoveField("importedcard", "has_defaults"),
        migrations.RemoveField("roomstate", "chat_variables"),
        migrations.RemoveField("roomstate", "expects_reasoning"),
        migrations.RemoveField("roomstate", "has_free_characters"),
        migrations.RemoveField("roomstate", "has_handouts"),
        migrations.RemoveField("roomstate", "last_changes"),
        migrations.RemoveField("roomstate", "lore_memory"),
        migrations.RemoveField("roomstate", "lore_timers"),
        migrations.RemoveField("roomstate", "open_turn_count"),
        migrations.RemoveField("roomstate", "shown_leaves"),
        migrations.RemoveField("roomstate", "skipped_writes"),
        migrations.RemoveField("turn", "unpinned_facts"),
        migrations.AlterField("turn", "seat", models.PositiveBigIntegerField(null=True)),
        migrations.RenameField("turn", "seat", "seat_id"),
        migrations.AlterField("message", "seat", models.PositiveBigIntegerField(null=True)),
        migrations.RenameField("message", "seat", "seat_id"),
        # The columns stay as they are, and SQLite would copy both tables to alter them.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("turn", "audience", AudienceField(null=True)),
                migrations.AlterField("message", "audience", AudienceField(null=True)),
            ]
        ),
        migrations.AddConstraint(
            "seat", models.UniqueConstraint(fields=("room", "number"), name="seats_are_numbered_per_room")
        ),
        migrations.AddConstraint(
            "character", models.UniqueConstraint(fields=("room", "number"), name="characters_are_numbered_per_room")
        ),
    ]
