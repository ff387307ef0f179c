"""`sayso check`, as a person or a script runs it."""

import json

import pytest

DRAFT = """# Our databases

SQLite keeps a database in one file. Dumps are retained for a month [1].

- Dumps are kept for 3 days [backups].
- Dumps are kept for 30 days [sqlite.md].
- Dumps are encrypted [audit].

Sources:
1. A chatbot's link

Dumps are stored on the moon.
"""


@pytest.fixture(autouse=True)
def notes(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "sqlite.md").write_text("# SQLite\n\nSQLite keeps a database in one file.\n")
    (folder / "backups.md").write_text("# Backups\n\nDumps run nightly.\nDumps are kept for 30 days.\n")
    return folder


def test_each_sentence_is_held_to_its_citation_or_to_what_a_search_finds(sayso, notes):
    (notes / "draft.md").write_text(DRAFT)  # Inside the folder, where it must not vouch for itself.
    done = sayso("check", "notes/draft.md", "notes", "--json")
    sentences = json.loads(done.stdout)["sentences"]
    assert done.returncode == 1
    assert [each["verdict"] for each in sentences[:5]] == [
        "quoted",
        "supported",
        "contradicted",
        *["unsupported"] * 2,
    ]
    cited = sentences[1]["citations"][0]
    assert (cited["source"], cited["lines"], cited["quote"]) == (
        "backups",
        [4, 4],
        "Dumps are kept for 30 days.",
    )
    assert sentences[4]["problem"] == "cites [audit], which is not in notes"
    assert sentences[5]["text"] == "Dumps are stored on the moon." and sentences[5]["score"] < 0.5


def test_text_that_passes_gets_a_report_and_exit_0(sayso):
    done = sayso("check", "Dumps run nightly.", "notes")
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        "quoted        Dumps run nightly.",
        "              [backups] notes/backups.md:3",
        "",
        "1 of 1 passed: 1 quoted.",
    ]


def test_lines_that_bring_evidence_need_no_path_and_a_bad_line_stops_no_other(sayso):
    lines = [
        {"id": "a", "claim": "It took 2 days.", "evidence": ["It took 5 days."]},
        {"id": "b", "claim": "It took 2 days."},
        {"id": "c", "claim": "It took 5 days.", "evidence": ["It took 5 days."]},
    ]
    done = sayso("check", "-", stdin="\n".join(map(json.dumps, lines)))
    a, b, c = map(json.loads, done.stdout.splitlines())
    assert (a["id"], a["verdict"], c["verdict"]) == ("a", "contradicted", "quoted")
    assert done.returncode == 2 and "name a PATH" in b["error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["answer.md", "notes"], "answer.md: no such file"),
        (["notes", "notes"], "notes: is a folder"),
        ([" ", "notes"], "the draft has no sentence"),
        (["It is so."], "name the file or folder"),
    ],
)
def test_bad_input_is_named(sayso, arguments, message):
    done = sayso("check", *arguments)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize(
    "label", ["References: are required.", "Sources:", "Sources: a.md, b.md", "Sources:\n- a.md"]
)
def test_prose_after_a_list_of_sources_is_checked(sayso, label):
    done = sayso("check", f"Dumps run nightly.\n{label}\nDumps are kept for 3 days.", "notes", "--json")
    last = json.loads(done.stdout)["sentences"][-1]
    assert (done.returncode, last["text"], last["verdict"]) == (
        1,
        "Dumps are kept for 3 days.",
        "contradicted",
    )


def test_a_sentence_that_another_document_disputes_is_shown_with_it(sayso, notes):
    (notes / "old.md").write_text("# Old backup notes\n\nDumps are kept for 7 days.\n")
    (sentence,) = json.loads(sayso("check", "Dumps are kept for 7 days.", "notes", "--json").stdout)[
        "sentences"
    ]
    assert sentence["verdict"] == "quoted"
    assert [other["quote"] for other in sentence["disputed_by"]] == ["Dumps are kept for 30 days."]
