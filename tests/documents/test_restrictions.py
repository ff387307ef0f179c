"""What an access rule restricted stays restricted, wherever it is moved or copied."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from sayso import Collection, Principal, SaysoError
from sayso.cli.collections import collections
from sayso.documents.admin import inventory
from sayso.documents.catalog import Catalog

pytestmark = pytest.mark.filterwarnings("ignore:staff")

HR = Principal("hana", groups=["hr"])
PAY = "The director's bonus is 55,000 euros, and it is paid in March."
FILES = {"hr/pay.md": PAY, "hr/2024/reviews.md": "Bob was warned twice.", "office.md": "It opens at nine."}


@pytest.fixture
def drive(folder):
    define(folder.write(FILES))
    return folder


def define(folder, rule="hr/"):
    Collection.define("staff", folder.path, access={rule: ["hr"]})


def readable(folder, who=None, target="staff"):
    sources = folder.open(target).sources(who or Principal("ada"))
    return sorted(Path(one.path).relative_to(folder.path).as_posix() for one in sources)


def move(folder, old, new):
    (folder.path / new).parent.mkdir(exist_ok=True)
    (folder.path / old).rename(folder.path / new)


def command(*words):
    return CliRunner().invoke(collections, list(map(str, words)), catch_exceptions=False).output


def test_a_renamed_folder_stays_restricted_with_whatever_is_put_in_it(drive, backend):
    define(drive)
    move(drive, "hr", "People")
    drive.write({"People/new.md": "Carol resigns."})
    assert readable(drive) == ["office.md"]
    move(drive, "People", "people")
    move(drive, "people/2024", "archive")
    drive.write({"archive/later.md": "Dan is promoted.", "news.md": "There is cake."})
    assert readable(drive) == ["news.md", "office.md"]
    assert len(readable(drive, HR)) == 6


def test_a_renamed_folder_with_nothing_in_it_yet_stays_restricted(folder):
    (folder.write({"office.md": "Nine."}).path / "hr").mkdir()
    define(folder)
    move(folder, "hr", "people")
    assert readable(folder.write({"people/pay.md": PAY})) == ["office.md"]


@pytest.mark.parametrize("indexed", [True, False])
def test_a_file_that_is_renamed_and_saved_anew_before_sayso_looks_stays_restricted(drive, indexed):
    if indexed:
        readable(drive)
    drive.write({"notes.md": PAY.replace("55", "60")})
    (drive.path / "hr/pay.md").unlink()
    assert readable(drive) == ["office.md"]


def test_a_moved_file_stays_restricted_through_edits_and_a_time_away(drive, tmp_path):
    move(drive, "hr/pay.md", "notes.txt")
    drive.write({"notes.txt": "Quite other words."})
    assert readable(drive) == ["office.md"]
    (drive.path / "notes.txt").rename(tmp_path / "away")
    assert readable(drive) == ["office.md"]
    (tmp_path / "away").rename(drive.path / "back.md")
    assert readable(drive) == ["office.md"]


def test_copies_are_restricted_and_so_is_a_folder_that_was_moved_by_copying(drive):
    shutil.copy(drive.path / "hr/pay.md", drive.path / "spare.md")
    shutil.copytree(drive.path / "hr", drive.path / "people")
    shutil.rmtree(drive.path / "hr")
    assert readable(drive.write({"people/new.md": "Carol resigns."})) == ["office.md"]


def test_an_open_file_stays_open_when_hr_copies_it_and_a_new_one_when_hr_deletes_one(drive):
    readable(drive)
    shutil.copy(drive.path / "office.md", drive.path / "hr/office.md")
    (drive.path / "hr/pay.md").unlink()
    drive.write({"news.md": "There is cake in the kitchen."})  # It may get the deleted file's inode.
    assert readable(drive) == ["news.md", "office.md"]
    move(drive, "office.md", "hours.md")
    assert readable(drive) == ["hours.md", "news.md"]


def test_a_new_note_in_everyday_words_is_not_taken_for_a_long_file_that_was_deleted(drive):
    readable(drive.write({"hr/pay.md": f"{PAY} It is in the contract, of which each of us has a copy."}))
    (drive.path / "hr/pay.md").unlink()
    assert readable(drive.write({"cake.md": "It is in the kitchen."})) == ["cake.md", "office.md"]


def test_touching_identical_restricted_files_does_not_swell_the_record(drive, home):
    forms = {f"hr/{number}.md": "A blank form." for number in range(30)}
    Catalog("default").forget("staff")
    define(drive.write(forms))
    (record,) = home.rglob("*.files.json")
    size = record.stat().st_size
    define(drive.write(forms))
    assert record.stat().st_size < 1.1 * size


def test_a_new_file_gets_each_rule_of_the_lost_files_that_were_never_read(folder):
    lost = {f"{team}/old-{number}.md": f"{team} {number}" for team in ("hr", "legal") for number in range(9)}
    folder.write(lost | {"office.md": "It opens at nine."})
    Collection.define("staff", folder.path, access={"hr/": ["hr"], "legal/": ["legal"]})
    folder.write({"new.md": "Quite other words, and more of them."})
    for name in lost:
        (folder.path / name).unlink()
    assert readable(folder, HR) == readable(folder, Principal("lee", groups=["legal"])) == ["office.md"]
    assert readable(folder, Principal("bo", groups=["hr", "legal"])) == ["new.md", "office.md"]


def test_a_restriction_outlasts_the_index_and_defining_the_collection_again(drive):
    move(drive, "hr", "people")
    readable(drive)
    Catalog("default").index(["staff"]).storage.remove()
    define(drive)
    assert readable(drive) == ["office.md"]


def test_a_file_that_left_a_folder_follows_that_folders_new_rule(drive):
    move(drive, "hr/pay.md", "pay.md")
    move(drive, "hr", "people")
    define(drive, "people/")
    assert readable(drive) == ["office.md"]


def test_an_index_with_no_record_of_restrictions_counts_as_the_last_look(drive, home):
    """As the first release left it."""
    readable(drive)
    (record,) = home.rglob("*.files.json")
    record.unlink()
    move(drive, "hr", "people")
    assert readable(drive.write({"people/new.md": "Carol resigns."})) == ["office.md"]


def test_a_bare_path_is_under_the_rules_of_the_collections_that_it_overlaps(folder):
    folder.write({f"drive/{name}": text for name, text in FILES.items()})
    Collection.define("staff", folder.path / "drive", access={"hr/": ["hr"]})
    assert readable(folder, target=folder.path / "drive/hr/pay.md") == []
    move(folder, "drive/hr/pay.md", "pay.md")
    move(folder, "drive/hr", "drive/people")
    assert readable(folder, target=folder.path) == ["drive/office.md"]
    assert readable(folder, target=folder.path / "drive/people") == []
    assert readable(folder, HR, folder.path / "drive/people") == ["drive/people/2024/reviews.md"]


def test_the_owner_is_told_and_can_open_what_was_moved(drive, ada):
    move(drive, "hr", "people")
    collection = drive.open("staff")
    idle, kept = collection.refresh().notes
    assert "'hr/' matches no file" in idle and "2 files kept a restriction" in kept
    assert (
        inventory.problems(Catalog("default")) == [idle.removeprefix("WARNING: ")]
        and collection.coverage(ada).notes == ()
    )
    assert "pay.md: moved or copied, and still restricted by hr/" in command("show", "staff")
    with pytest.raises(SaysoError, match="open that folder"):
        command("open", "staff", drive.path / "people/pay.md")
    assert "2 files" in command("open", "staff", drive.path / "people")
    assert len(readable(drive)) == 3


def test_opening_lifts_no_rule_that_matches_and_dropping_the_rule_lifts_all(drive):
    move(drive, "hr/pay.md", "pay.md")
    with pytest.raises(SaysoError, match="nothing there kept a restriction"):
        command("open", "staff", drive.path / "hr")
    assert readable(drive) == ["office.md"]
    Collection.define("staff", drive.path)
    assert len(readable(drive)) == 3


def test_a_record_of_format_1_still_opens(drive, home):
    (record,) = home.rglob("*.files.json")
    stored = (Path(__file__).with_name("format-1") / "restrictions.json").read_text()
    record.write_text(stored.replace("/drive", str(drive.path)))
    assert Catalog("default").layout(["staff"]).audience(str(drive.path / "people/pay.md")) == '[["hr"]]'


def test_a_damaged_record_of_restrictions_opens_nothing(drive, home):
    next(home.rglob("*.files.json")).write_bytes(b"")
    with pytest.raises(SaysoError, match=r"damaged.*restore it"):
        readable(drive)
