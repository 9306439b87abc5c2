"""Skills, in an account's library and in a room, and the scripts that a room runs."""

from django.shortcuts import get_object_or_404
from rest_framework.serializers import BooleanField, CharField, ChoiceField, IntegerField

from hooks.models import Skill
from hooks.skills.files import SkillFiles
from hooks.skills.library import delete_skill, find_skill, sync_folders, upload_skill, write_skill
from rooms.actions import scripts
from rooms.api.base import AccountView, RoomView
from rooms.api.routing import delete, get, patch, post, put, with_fields
from rooms.api.shapes import EARLIER_VERSION, AnswerSerializer, FileSerializer, Shape, WarningsSerializer
from rooms.store.script_status import State


class SkillSerializer(Shape):
    id = CharField(source="slug")
    description = CharField()


class SkillTextsSerializer(Shape):
    description = CharField()
    body = CharField(allow_blank=True, default="", help_text="Advice for the AI Keeper.")
    # DRF takes declared fields off the class, so this does not hide `Field.source`.
    source = CharField(allow_blank=True, default="", trim_whitespace=False, help_text="Its hooks.js.")  # type: ignore[assignment]


class WholeSkillSerializer(SkillSerializer, SkillTextsSerializer):
    version = CharField()


class SkillLibrary(AccountView):
    @get("skills/", gives=SkillSerializer(many=True))
    def list_usable_skills(self) -> object:
        sync_folders()
        return Skill.objects.usable_by(self.account)

    @post("skills/", takes=FileSerializer, gives=SkillSerializer, status=201)
    def add_or_replace_skill_from_zip(self) -> object:
        return upload_skill(self.account, **self.given)

    @get("skills/<str:skill_id>/", gives=WholeSkillSerializer)
    def read_skill(self, skill_id: str) -> object:
        return find_skill(self.account, skill_id)

    @put("skills/<str:skill_id>/", takes=SkillTextsSerializer, gives=WarningsSerializer)
    @with_fields(version=EARLIER_VERSION)
    def write_skill(self, skill_id: str) -> object:
        """It is stored in your library, if its script loads. Rooms that run the skill get the change at once."""
        version = self.given.pop("version", None)
        _skill, problems = write_skill(self.account, SkillFiles(skill_id, **self.given), version=version)
        return {"warnings": problems}

    @delete("skills/<str:skill_id>/")
    def delete_skill_and_disable_it_in_its_rooms(self, skill_id: str) -> None:
        # By its exact id, since a near one could be another skill's.
        delete_skill(self.own(get_object_or_404(Skill.objects.nearest_first(self.account).filter(slug=skill_id)[:1])))


class ScriptSerializer(Shape):
    id = IntegerField(source="hook.pk")
    name = CharField(source="hook.name")
    state = ChoiceField(State.choices)
    why = CharField()
    code = CharField(source="hook.script.source")
    version = CharField(source="hook.digest")
    limit_hits = IntegerField(help_text=f"In how many of the last {scripts.TURNS_WATCHED} turns it hit a limit.")


class Scripts(RoomView):
    @get("skills/", gives=SkillSerializer(many=True))
    def list_enabled_skills(self) -> object:
        return [enabled.skill for enabled in self.keeper.room.enabled_skills.select_related("skill")]

    @post("skills/", gives=AnswerSerializer)
    @with_fields(id=CharField())
    def enable_skill(self) -> object:
        return scripts.enable_skill(self.keeper, find_skill(self.keeper.account, self.given["id"]))

    @delete("skills/<str:skill_id>/")
    def disable_skill(self, skill_id: str) -> None:
        scripts.disable_skill(self.keeper, skill_id)

    @get("scripts/", gives=ScriptSerializer(many=True))
    def list_scripts_in_order(self) -> object:
        hits = scripts.count_limit_hits(self.member)
        return [vars(item) | {"limit_hits": hits[item.hook.name]} for item in scripts.list_scripts(self.member)]

    @patch("scripts/<int:script_id>/", gives=WarningsSerializer)
    @with_fields(
        switched_on=BooleanField(help_text="Switching a script on lifts its suspension."),
        code=CharField(allow_blank=True, trim_whitespace=False, help_text="Only for a card's script, if it loads."),
        version=EARLIER_VERSION,
    )
    def edit_or_switch_script(self, script_id: int) -> object:
        hook, given = get_object_or_404(self.keeper.room.scripts, pk=script_id), self.given
        warnings = []
        if "code" in given:
            warnings += scripts.edit_script(self.keeper, hook, given["code"], given.get("version")).warnings
        if "switched_on" in given:
            warnings += scripts.switch_script(self.keeper, hook.pk, given["switched_on"]).warnings
        return {"warnings": list(dict.fromkeys(warnings))}
