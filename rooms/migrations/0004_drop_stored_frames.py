from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("rooms", "0003_move_the_story")]

    operations = [
        migrations.RemoveField(model_name="roomstate", name="opening"),
        migrations.RemoveField(model_name="roomstate", name="table_rolls"),
        migrations.RemoveField(model_name="seat", name="character_description"),
        migrations.RemoveField(model_name="seat", name="character_name"),
        migrations.RemoveField(model_name="seat", name="portrait"),
        migrations.RemoveField(model_name="turn", name="reply"),
        migrations.RemoveField(model_name="turn", name="table_rolls"),
        migrations.RemoveField(model_name="turn", name="text"),
        migrations.DeleteModel(name="Event"),
    ]
