import io
import os
import shutil

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from hooks.base.errors import Refusal, Stale
from hooks.base.uploads import find_picture
from hooks.checks import Unloadable
from hooks.models import Skill
from hooks.skills.files import SkillFiles, read_zip
from hooks.skills.library import (
    delete_skill,
    find_skill,
    refreshed,
    skill_changed,
    skill_deleted,
    sync_folders,
    upload_skill,
    write_skill,
)
from tests.cards.formats.notes.samples import png
from tests.support.cards import archive
from tests.support.table import make_keeper, skill_zip

MANIFEST = "---\nname: lantern\ndescription: 灯笼\n---\n\nSpeak softly.\n"
SCRIPT = "log(1);\nlog(2);\n"


def as_windows_saves(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize(
    "files",
    [
        {"lantern/SKILL.md": MANIFEST, "lantern/hooks.js": SCRIPT},
        {"SKILL.md": MANIFEST, "hooks.js": SCRIPT},
        {"lantern\\skill.md": as_windows_saves(MANIFEST), "lantern\\Hooks.js": as_windows_saves(SCRIPT)},
        {"__MACOSX/lantern/SKILL.md": b"\0", "repo/lantern/SKILL.md": MANIFEST, "repo/lantern/hooks.js": SCRIPT},
    ],
    ids=["clean", "no folder", "windows", "mac"],
)
def test_a_zip_reads_alike_however_it_was_made(files):
    assert read_zip(io.BytesIO(archive(files))) == SkillFiles("lantern", "灯笼", "Speak softly.", SCRIPT)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a/hooks.js": ""}, "no SKILL.md"),
        ({"a/SKILL.md": MANIFEST, "b/SKILL.md": MANIFEST}, "several skills"),
        ({"a/SKILL.md": "Just text."}, "must begin"),
        ({"a/SKILL.md": "---\nname: a\n---\n"}, "no description"),
        ({"a/SKILL.md": "---\nname: [\n---\n"}, "not valid YAML"),
        ({"a/SKILL.md": MANIFEST, "a/hooks.js": " " * 2**21}, "larger than"),
        ({"../SKILL.md": MANIFEST}, "outside the zip"),
        ({"a/SKILL.md": MANIFEST.replace("lantern", "+++")}, "cannot be a skill's id"),
        ({"a/SKILL.md": MANIFEST.replace("name:", "scripts: [gone.js]\nname:")}, "“gone.js”, which is not there"),
        ({"a/SKILL.md": MANIFEST.replace("name:", "scripts: [common/../coc7/hooks.js]\nname:")}, "not there"),
        ({"a/SKILL.md": MANIFEST.replace("name:", "requires: {a: b}\nname:")}, "must be a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_skill_is_refused_with_its_cause(files, cause):
    with pytest.raises(Refusal, match=cause):
        read_zip(io.BytesIO(archive(files)))


def test_a_common_script_is_the_servers_unless_the_skill_has_its_own():
    manifest = MANIFEST.replace("name:", "scripts: [common/table.js, common/sheets.js]\nname:")
    source = read_zip(io.BytesIO(archive({"a/SKILL.md": manifest, "a/common/sheets.js": "// Mine."}))).source

    assert "the people at the table" in source
    assert source.endswith("//# file common/sheets.js\n// Mine.")


def test_a_file_that_is_no_zip_is_refused():
    with pytest.raises(Refusal, match="not a readable zip"):
        read_zip(io.BytesIO(b"PK nonsense"))


def test_keepers_with_skills_of_one_id_each_get_their_own(db):
    kim, noor = make_keeper("kim"), make_keeper("noor")
    upload_skill(kim, skill_zip("log('old')"))
    upload_skill(noor, skill_zip("log('noor')"))
    upload_skill(kim, skill_zip("log('kim')"))

    assert [find_skill(account, "lantern").source for account in (kim, noor)] == ["log('kim')", "log('noor')"]
    with pytest.raises(Refusal):
        find_skill(make_keeper("sam"), "lantern")


def test_a_folder_that_cannot_be_read_says_why(db, settings, tmp_path):
    settings.SKILL_DIRS = [tmp_path]
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "SKILL.md").write_text("Just text.")

    with pytest.raises(Refusal, match="must begin"):
        find_skill(None, "broken")


def zip_in(folder, script=SCRIPT, name="storm", **files):
    manifest = MANIFEST.replace("lantern", name)
    files = {"SKILL.md": manifest, "hooks.js": script} | files
    return io.BytesIO(archive({f"{folder}/{path}": content for path, content in files.items()}))


@pytest.fixture
def kim(db):
    return make_keeper("kim")


@pytest.fixture
def make_folder(db, settings, tmp_path):
    settings.SKILL_DIRS = [tmp_path / "skills"]

    def make(name, script=SCRIPT, edited=1):
        (folder := tmp_path / "skills" / name).mkdir(parents=True, exist_ok=True)
        for file, text in (("SKILL.md", MANIFEST.replace("lantern", "storm")), ("hooks.js", script)):
            (folder / file).write_text(text, encoding="utf-8")
            os.utime(folder / file, (edited, edited))
        return folder

    return make


@pytest.fixture
def announced():
    heard = []

    def listen(signal, skill, **_others):
        heard.append(("changed" if signal is skill_changed else "deleted", skill.source))

    skill_changed.connect(listen)
    skill_deleted.connect(listen)
    yield heard
    skill_changed.disconnect(listen)
    skill_deleted.disconnect(listen)


@pytest.mark.parametrize("folder", ["Storm", "storm-main (1)", "chapter 2"])
def test_a_download_or_copy_of_a_skill_is_a_new_version_of_it(kim, folder):
    first = upload_skill(kim, zip_in("storm"))

    second = upload_skill(kim, zip_in(folder, "log(2)"))

    assert (second.pk, second.slug) == (first.pk, "storm")


def test_a_skills_id_is_its_name_whatever_its_folder(kim):
    uploaded = [upload_skill(kim, zip_in("chapter", name=name)) for name in ("The Docks", "the-crypt", "灯笼")]

    assert [skill.slug for skill in uploaded] == ["The-Docks", "the-crypt", "灯笼"]


def test_saving_a_skill_keeps_its_descriptions(kim):
    manifest = MANIFEST.replace("name:", "descriptions: {zh: 灯}\nname:")
    original = upload_skill(kim, zip_in("lantern", **{"SKILL.md": manifest}))

    edited, _problems = write_skill(kim, SkillFiles("lantern", "A", "", ""))
    copy, _problems = write_skill(kim, SkillFiles("copy", "A", "", ""), original=original)

    assert edited.descriptions == copy.descriptions == {"zh": "灯"}


def test_ids_that_the_first_release_stored_are_kept_and_found(kim):
    for slug in ("Gale", "gale", "storm-main"):
        Skill.objects.create(owner=kim, slug=slug, description="Old.")

    assert upload_skill(kim, zip_in("storm-main", name="storm-main")).slug == "storm-main"
    assert upload_skill(kim, zip_in("Gale", name="Gale")).slug == "Gale"
    assert [find_skill(kim, slug).source for slug in ("storm-main", "Gale", "gale")] == [SCRIPT, SCRIPT, ""]


def test_a_zip_that_does_not_load_leaves_a_working_skill_alone(kim):
    upload_skill(kim, zip_in("storm", "broken("))
    upload_skill(kim, zip_in("storm", "still broken("))
    upload_skill(kim, zip_in("storm"))

    with pytest.raises(Unloadable, match=r"stays as it was\. storm/hooks\.js, line 2"):
        upload_skill(kim, zip_in("Storm", "log(1);\n)"))
    assert find_skill(kim, "storm").source == SCRIPT


def test_a_stale_editor_cannot_put_back_an_old_script(kim):
    seen = upload_skill(kim, zip_in("storm")).version
    for _click in range(2):
        write_skill(kim, SkillFiles("storm", "A", "", "log('new')"), version=seen)

    with pytest.raises(Stale):
        write_skill(kim, SkillFiles("storm", "B", "", SCRIPT), version=seen)
    assert find_skill(kim, "storm").source == "log('new')"


def test_a_stale_editor_cannot_bring_back_a_deleted_skill(kim):
    skill = upload_skill(kim, zip_in("storm"))
    delete_skill(skill)

    with pytest.raises(Stale):
        write_skill(kim, SkillFiles("storm", "B", "", ""), version=skill.version)
    assert not Skill.objects.filter(owner=kim).exists()


def test_a_skill_keeps_its_pictures_when_it_is_edited_or_copied(kim):
    original = upload_skill(kim, zip_in("storm", **{"assets/map.png": png(), "broken.png": "x"}))

    edited, _problems = write_skill(kim, SkillFiles("storm", "A", "", ""))
    copy, _problems = write_skill(kim, SkillFiles("copy", "A", "", ""), original=original)

    assert edited.script.assets == copy.script.assets == {"assets/map.png", "map.png"}
    with default_storage.open(find_picture("map.png", copy.pictures)) as picture:
        assert Image.open(picture).size == (4, 3)


def test_a_picture_that_is_added_to_a_folder_is_read(make_folder):
    folder = make_folder("storm")
    skill = find_skill(None, "storm")

    (folder / "map.png").write_bytes(png())

    assert list(refreshed(skill).pictures) == ["map.png"]


def test_of_two_folders_with_one_skill_the_last_edited_is_used(make_folder):
    make_folder("storm")
    first = find_skill(None, "storm")

    make_folder("storm-1.1", "log(2)", edited=2)

    assert ["“storm-1.1” holds the skill" in sync_folders()["storm"] for _again in range(2)] == [True, True]
    assert list(Skill.objects.values_list("pk", "source")) == [(first.pk, "log(2)")]


def test_a_skill_follows_its_folder_to_a_new_versions_name(make_folder):
    folder = make_folder("storm-1.1")
    skill = find_skill(None, "storm")

    shutil.rmtree(folder)
    make_folder("storm-1.2", "log(2)")

    assert refreshed(skill).source == "log(2)"


def test_a_folder_skill_can_be_deleted_once_its_folder_has_gone(make_folder):
    folder = make_folder("storm")
    skill = find_skill(None, "storm")
    with pytest.raises(Refusal, match="Remove the folder first"):
        delete_skill(skill)

    shutil.rmtree(folder)
    delete_skill(skill)

    assert not Skill.objects.exists()


def test_a_new_script_and_a_deletion_are_announced(kim, announced, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        upload_skill(kim, zip_in("storm"))
        upload_skill(kim, zip_in("storm"))
        write_skill(kim, SkillFiles("storm", "Only the description.", "Speak softly.", SCRIPT))
        skill = upload_skill(kim, zip_in("storm", "log(2)"))
        assert announced == []
    delete_skill(skill)

    assert announced == [("changed", "log(2)"), ("deleted", "log(2)")]
