import io

import pytest

from hooks.errors import Refusal
from hooks.skills.files import SkillFiles, read_zip
from hooks.skills.library import find_skill, upload_skill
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
        ({"a/SKILL.md": MANIFEST.encode("gbk")}, "UTF-8"),
        ({"a/SKILL.md": MANIFEST, "a/hooks.js": " " * 2**21}, "larger than"),
        ({"../SKILL.md": MANIFEST}, "cannot be a skill's id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_skill_is_refused_with_its_cause(files, cause):
    with pytest.raises(Refusal, match=cause):
        read_zip(io.BytesIO(archive(files)))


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
