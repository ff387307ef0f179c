"""Reports and briefs as files, and saving them."""

import io
import json
from pathlib import Path

import docx
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from sayso import Call, Runs, RunStatus, ask
from sayso.research import Report, Section, report, report_file
from sayso.research.path_aliases import Aliases
from sayso.research.reports.export import WRITERS
from sayso.research.reports.export.markdown import escape_markup
from sayso.research.reports.export.parts import Part, Style
from sayso.research.reports.report import Kind, aliased
from sayso.research.saving.agent import SaveSettings, publisher
from sayso.service.saving import propose, resume

KEPT = "How long are backups kept?"
HOSTILE = "<script>x</script> ![a](http://example.org/a.png) [b](javascript:x) \x1b[2J"


@pytest.fixture
def docs(folder):
    return folder(backups="# Backups\n\nBackups are kept for 35 days.\n")


def text_of(content):
    return "\n".join(paragraph.text for paragraph in docx.Document(io.BytesIO(content)).paragraphs)


def approved(saving):
    runs, (preview,) = Runs(), saving.publishing.interruptions
    runs.approve(preview.id, fingerprint=preview.fingerprint)
    return resume(runs, saving.publishing.id).publishing


def test_text_stays_text_in_every_format_and_only_a_source_is_a_link():
    parts = [Part(style, text) for style in Style for text in (HOSTILE, "```", f"```{HOSTILE}```")]
    parts.append(Part(Style.SOURCE, "[wiki] page", "https://example.org/wiki#a"))
    for page in (WRITERS[".html"](parts).decode(), MarkdownIt().render(WRITERS[".md"](parts).decode())):
        soup = BeautifulSoup(page, "html.parser")
        assert not soup.select("script, img") and "\x1b" not in page
        assert [link["href"] for link in soup.select("a")] == ["https://example.org/wiki#a"]
    word = docx.Document(io.BytesIO(WRITERS[".docx"](parts)))
    assert "<script>" in word.paragraphs[0].text and word.paragraphs[-1].hyperlinks[0].url.endswith("wiki#a")


def test_inline_code_is_set_as_code_and_a_command_keeps_its_backticks():
    parts = [Part(Style.QUOTE, "Run `ls <dir>` first.", "https://example.org"), Part(Style.CODE, "cd `pwd`")]
    quote, command = docx.Document(io.BytesIO(WRITERS[".docx"](parts))).paragraphs
    assert (quote.text, command.text) == ("Run ls <dir> first.", "cd `pwd`")
    assert [run.style.font.name for run in quote.hyperlinks[0].runs] == [None, "Courier New", None]
    page = BeautifulSoup(WRITERS[".html"](parts), "html.parser")
    assert (page.a.text, page.code.text, page.pre.text) == (quote.text, "ls <dir>", command.text)


@pytest.mark.parametrize("text", ["# A ` mark\n\n{} and ` too", "A ` mark\n`{}`", "Run:\n```\n{}\n```\n[a]"])
def test_backticks_on_other_lines_of_a_brief_do_not_turn_its_text_into_markup(text):
    soup = BeautifulSoup(MarkdownIt().render(escape_markup(text.format(HOSTILE))), "html.parser")
    assert not soup.select("script, img, a") and "<script>x</script>" in soup.get_text()


def test_a_report_is_saved_only_once_approved_and_as_its_preview_reads(docs, tmp_path):
    run, target = report(docs, questions=[KEPT]), tmp_path / "report.docx"
    saving = propose(Runs(), run, target)
    assert "kept for 35 days" in saving.publishing.interruptions[0].effect.details and not target.exists()
    assert approved(saving).status is RunStatus.COMPLETED
    assert target.read_bytes() == report_file(run, ".docx")
    assert "[backups] docs/backups.md:3" in text_of(target.read_bytes())


def test_a_report_whose_source_has_changed_is_not_saved_and_a_rejected_one_is_not_redrafted(docs, tmp_path):
    runs, run = Runs(), report(docs, questions=[KEPT])
    stale, unwanted = (propose(runs, run, tmp_path / name) for name in ("a.html", "b.html"))
    runs.reject(unwanted.publishing.interruptions[0].id, "too long")
    assert resume(runs, unwanted.publishing.id).publishing.status is RunStatus.REJECTED
    (docs / "backups.md").write_text("# Backups\n\nBackups are kept for 7 days.\n")
    assert "backups.md changed" in approved(stale).stop_reason
    assert not list(tmp_path.glob("*.html"))


def test_the_reason_that_a_person_is_needed_shows_no_path_of_the_machine(docs):
    section = Section(KEPT, KEPT, needs_person=f"{docs}/old.md is superseded")
    shown = aliased(Report(Kind.QUESTIONS, "Answers", (section,)), Aliases([str(docs)]))
    assert shown.sections[0].needs_person == "docs/old.md is superseded"


def test_a_saved_report_among_the_documents_is_not_cited_as_a_source(docs):
    run = report(docs, questions=[KEPT])
    for suffix in (".md", ".html", ".docx"):
        (docs / f"report{suffix}").write_bytes(report_file(run, suffix))
    assert {citation.source for citation in ask(KEPT, docs).output.citations} == {"backups"}


@pytest.mark.parametrize(
    ("stored", "opening"), [("settings-1.json", b"# How long"), ("settings-2.json", b"PK")]
)
def test_a_brief_is_saved_by_its_extension_unless_the_first_release_proposed_it(
    docs, tmp_path, stored, opening
):
    settings = json.loads((Path(__file__).parents[1] / "saving" / stored).read_text()) | {"destination": None}
    runs, target = Runs(), tmp_path / "brief.docx"
    call = Call("save_brief", {"path": str(target), "brief": ask(KEPT, docs).id})
    waiting = publisher(runs, SaveSettings(settings["format"])).run(call, settings=settings)
    runs.approve(waiting.interruptions[0].id)
    assert resume(runs, waiting.id).publishing.status is RunStatus.COMPLETED
    assert target.read_bytes().startswith(opening)
