from django.apps.registry import Apps
from django.db import migrations, models


def name_folders(apps: Apps, _schema_editor: object) -> None:
    """Until now a folder skill's id was its folder's name."""
    apps.get_model("hooks", "Skill").objects.exclude(folder_stamp="").update(folder_name=models.F("slug"))


class Migration(migrations.Migration):
    dependencies = [("hooks", "0001_initial")]

    operations = [
        migrations.AddField("skill", "pictures", models.JSONField(default=dict, editable=False)),
        migrations.AddField("skill", "descriptions", models.JSONField(default=dict, editable=False)),
        migrations.AddField("skill", "folder_name", models.CharField(blank=True, editable=False, max_length=255)),
        migrations.RunPython(name_folders, migrations.RunPython.noop),
    ]
