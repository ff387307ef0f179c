"""`sayso ask`, in a process of its own."""

import json

PORT = "Which port does PostgreSQL listen on?"


def test_the_brief_goes_to_stdout_and_the_stages_to_stderr(sayso, notes):
    done = sayso("ask", PORT, notes)

    assert done.returncode == 0
    assert "port 5432 by default. [postgresql]\n" in done.stdout
    assert f"Sources:\n  [postgresql] {notes / 'postgresql.md'}:3" in done.stdout
    stages = [line.split()[0] for line in done.stderr.splitlines()]
    assert stages[-5:] == ["plan", "search", "read", "draft", "check"]


def test_with_no_models_it_answers_by_words_and_says_so(sayso, notes, offline):
    lines = [
        {"id": "a", "question": PORT},
        {"id": "b", "question": "quasar nebula zygote"},
        {"id": "c", "question": ""},
    ]
    done = sayso("ask", "-", notes, "--json", stdin="\n".join(map(json.dumps, lines)), env=offline)

    found, nothing, bad = map(json.loads, done.stdout.splitlines())
    assert {
        "run_id",
        "status",
        "answer",
        "text",
        "sentences",
        "conflicts",
        "unanswered",
        "stop_reason",
    } <= set(found)
    assert (found["id"], found["status"], found["sentences"][0]["verdict"]) == ("a", "completed", "quoted")
    assert "5432" in found["sentences"][0]["citations"][0]["quote"]
    assert "by their words alone" in found["text"]
    assert (nothing["status"], nothing["sentences"]) == ("no_evidence", [])
    assert "the question is empty" in bad["error"]
    assert done.returncode == 2


def test_continue_follows_up_the_last_question_in_the_same_folder(sayso, notes, offline):
    assert "no recent question" in sayso("ask", "--continue", "why?", env=offline).stderr
    sayso("ask", "Is SQLite a library?", notes, env=offline)

    done = sayso("ask", "--continue", "does it have user accounts?", env=offline)
    assert done.stdout.startswith("SQLite has no user accounts")


def test_the_prompt_loop_answers_until_an_empty_line(sayso, notes, offline):
    done = sayso("ask", "-i", notes, stdin=f"{PORT}\nwhich files mention WAL\n\nnever read\n", env=offline)

    assert (done.returncode, done.stdout.count("Sources:")) == (0, 2)
    assert "No matching evidence" not in done.stdout


def test_no_evidence_names_what_could_not_be_read(sayso, folder, offline):
    docs = folder()
    (docs / "scan.pdf").write_bytes(b"%PDF-1.4 broken")
    done = sayso("ask", PORT, "docs", env=offline)

    assert done.returncode == 1
    assert done.stdout.startswith(
        "No matching evidence in docs\nSearched 0 passages in 0 documents.\nCould not read"
    )
    assert "scan.pdf" in done.stdout


def test_a_documents_terminal_escapes_stay_inert(sayso, folder, offline):
    done = sayso(
        "ask",
        "Which port does the proxy use?",
        folder(proxy="The proxy uses port \x1b[2J8111.\n"),
        env=offline,
    )

    assert "8111" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_a_missing_path_is_named(sayso, offline):
    done = sayso("ask", PORT, "nowhere", env=offline)

    assert done.returncode == 2
    assert "nowhere" in done.stderr
