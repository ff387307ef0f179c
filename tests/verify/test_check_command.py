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
    sentences = json.loads(done.stdout)["sentences"][1:]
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


def verdicts(done):
    return [(each["text"], each["verdict"]) for each in json.loads(done.stdout)["sentences"]]


def test_a_file_name_stands_for_every_file_of_that_name(sayso, notes):
    said = {"mail": "The mailer listens on port 25.", "wiki": "The wiki is written in Perl."}
    for name, sentence in said.items():
        (notes / name).mkdir()
        (notes / name / "README.md").write_text(f"{sentence}\n")
    draft = "\n\n".join(f"{sentence} [README.md]" for sentence in said.values())
    assert verdicts(sayso("check", draft, "notes", "--json")) == [(it, "quoted") for it in said.values()]


def test_lines_that_claim_nothing_are_shown_and_counted_and_fail_nothing(sayso):
    done = sayso("check", "# Weekly update\n\nDear team,\n\nDumps run nightly.\n\nBest regards,", "notes")
    assert done.returncode == 0
    assert "not_checked   Dear team," in done.stdout
    assert done.stdout.endswith("1 of 1 passed: 1 quoted. 3 not checked.\n")


def test_a_draft_in_which_nothing_was_checked_says_so(sayso):
    assert "Nothing was checked" in sayso("check", "Dear team,\n\nBest regards,", "notes").stdout


def test_a_heading_with_a_fact_a_cited_line_and_code_are_always_checked(sayso):
    draft = "# Dumps are kept for 3 days\n\nBest regards, [backups]\n\n```\nthank you\n```"
    found = [verdict for _, verdict in verdicts(sayso("check", draft, "notes", "--json"))]
    assert found[0] == "contradicted" and {*found[1:]} <= {"unsupported", "contradicted"} and len(found) == 3


@pytest.mark.parametrize("given", [{}, {"evidence": ["Dumps run nightly. Dumps are kept for 30 days."]}])
def test_a_claim_is_as_good_as_its_worst_sentence_and_not_checked_only_if_all_are(sayso, given):
    endings = ["Best regards,", "Dumps run nightly.", "Dumps run nightly. Dumps are kept for 3 days."]
    lines = "\n".join(json.dumps({"claim": f"Dear team,\n\n{ending}", **given}) for ending in endings)
    results = map(json.loads, sayso("check", "-", "notes", stdin=lines).stdout.splitlines())
    assert [each["verdict"] for each in results] == ["not_checked", "quoted", "contradicted"]


def test_a_sentence_gets_the_same_result_whatever_comes_before_it(sayso):
    last = "Dumps are retained for a month."
    draft = f"{last}\n\nSQLite keeps a database in one file. {last}\n\nThe moon is far away. {last}"
    sentences = json.loads(sayso("check", draft, "notes", "--json").stdout)["sentences"]
    assert sentences[0] == sentences[2] == sentences[4]


def test_a_pasted_brief_passes_and_a_false_note_under_it_does_not(sayso, notes):
    (notes / "mailer.md").write_text(
        "# Mailer\n\n## Ports\n\n| Service | Port |\n|---|---|\n| relay | 2525 |\n| admin | 8111 |\n\n"
        "## Restarting\n\nTo restart the mailer, follow these steps:\n\n"
        "1. Drain the queue.\n   ```\n   mailctl drain\n   ```\n"
        "2. Start it again:\n   ```\n   mailctl start\n   mailctl status\n   ```\n"
    )
    for question in ("How do I restart the mailer, and who won the cup?", "Which port does admin use?"):
        brief = sayso("ask", question, "notes").stdout + "\nNote: 1 sentence of the draft was dropped.\n"
        done = sayso("check", brief, "notes")
        assert "[mailer]" in brief and done.returncode == 0, done.stdout
    assert sayso("check", f"{brief}Note: Dumps are kept for 3 days.", "notes").returncode == 1


def test_an_item_is_read_with_the_drafts_lead_in(sayso, notes):
    (notes / "ledger.md").write_text(
        "# Ledger\n\nNever do this:\n\n- Restart the primary.\n- Delete the log.\n"
    )
    draft = "Never do this:\n- Delete the log.\n\nAlways do this:\n- Delete the log."
    _, kept, _, turned = verdicts(sayso("check", draft, "notes", "--json"))
    assert kept[1] == "quoted" and turned[1] in ("contradicted", "unsupported")


def test_a_draft_in_html_keeps_its_structure_and_its_text_stays_text_on_the_page(sayso, tmp_path):
    (tmp_path / "draft.html").write_text(
        "<h2>Dumps run nightly</h2><ol><li>Dumps are kept for 3 days.</li></ol>"
        "<table><tr><th>Copy</th><th>Days</th></tr><tr><td>dump</td><td>30</td></tr></table>"
        "<pre>one. Two\n&lt;script&gt;three</pre>"
    )
    done = sayso("check", "draft.html", "notes", "--json", "--html", "out.html")
    assert [text for text, _ in verdicts(done)] == [
        "Dumps run nightly",
        "Dumps are kept for 3 days.",
        "Copy: dump; Days: 30",
        "```\none. Two\n<script>three\n```",
    ]
    page = (tmp_path / "out.html").read_text()
    assert "<h2" in page and "<ol>" in page and "<script" not in page and "&lt;script&gt;three" in page
    assert "<small>contradicted</small>" in page and "<blockquote>Dumps are kept for 30 days." in page


def test_the_page_never_overwrites_the_draft_under_any_name(sayso, tmp_path):
    (draft := tmp_path / "draft.html").write_text("<p>Dumps run nightly.</p>")
    (tmp_path / "link.html").symlink_to(draft)
    done = sayso("check", "draft.html", "notes", "--html", "link.html")
    assert done.returncode == 2 and "would overwrite the draft" in done.stderr
    assert draft.read_text() == "<p>Dumps run nightly.</p>"
