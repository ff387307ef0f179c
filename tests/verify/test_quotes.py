"""Verbatim quotes, and the cuts that make one mislead."""

import pytest

from sayso.verify import Verdict, Verifier
from sayso.verify.quotes import misleading_cut

verify = Verifier().verify


def cut(marked):
    before, quote, after = marked.split("|")
    return misleading_cut(before + quote + after, len(before), len(before + quote))


@pytest.mark.parametrize(
    "marked",
    [
        "Do not |delete the volume|.",
        "You can't\n|restore a deleted project|.",
        "It is a myth that |SQLite cannot scale|.",
        "If the replica is current, |promote it|.",
        "|The cache is safe to delete| unless a build is running.",
        "|Contractors can| not read production.",
        "Perhaps |the disk is full|.",
        "|Is the disk full|?",
        "This is un|safe|.",
        "|The limit is 1|.5 GB.",
        "|Run rm -rf /|tmp/build.",
        "Never do the following:\n- Page the CEO.\n- |Restart every node.|",
        "Die Daten werden nicht mit dem Konto |gelöscht|.",
    ],
)
def test_a_cut_that_changes_the_meaning_is_named(marked):
    assert cut(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Do not panic. |Restart the pod.| It is not urgent.",
        "|If the replica is current, promote it.|",
        "it did not start. |the disk was full|. if so, clear it.",
        "|SQLite is a library|, and it keeps a database in one file.",
        "There is no server; |the database is one file|.",
        "If it does not start, run:\n|`systemctl restart app`|",
        "Die Daten sind weg. |Sie werden nicht mit dem Konto gelöscht.|",
    ],
)
def test_a_cut_that_keeps_the_meaning_is_allowed(marked):
    assert cut(marked) is None


def test_a_quote_is_found_through_markup_and_line_breaks():
    evidence = "## Fix\n\nRun **`etcdctl defrag`** as the\n[guide](https://example.com/g) says. Then wait."
    finding = verify("Run etcdctl defrag as the guide says.", evidence)
    assert (finding.verdict, finding.score) == (Verdict.QUOTED, 1)
    assert evidence[finding.support[0].start :].startswith("Run **")


def test_a_quote_cut_to_say_the_opposite_fails():
    finding = verify("Delete the volume.", "Do not delete the volume.")
    assert not finding.passed and finding.problem == 'leaves out "Do not", which changes its meaning'


@pytest.mark.parametrize(
    "sentence", ["Keep x > 5.", "Keep x < -5.", "Keep x < 5 [here](https://example.com)."]
)
def test_other_signs_or_an_added_link_make_no_quote(sentence):
    assert verify(sentence, "Keep x < 5.").verdict is not Verdict.QUOTED
