from hypothesis import given
from hypothesis import strategies as st

from sayso.documents.formats.markup import markdown
from sayso.documents.parsing.chunking import MOST_LINES, WHOLE, split
from sayso.documents.passages import Block, BlockKind, Document

SENTENCE = "The service keeps one copy of every order in each region. "


def passages(source):
    return split(Document(tuple(markdown.parse(source))))


def test_a_passage_has_the_trail_of_headings_above_it():
    found = passages("# A\n## B\none\n### C\ntwo\n## D\nthree")
    assert [(passage.headings, passage.body, passage.lines) for passage in found] == [
        (("A", "B"), "one", (1, 3)),
        (("A", "B", "C"), "two", (4, 5)),
        (("A", "D"), "three", (6, 7)),
    ]


def test_a_heading_with_nothing_under_it_can_still_be_found():
    [passage] = passages("## Empty\n## Full\ntext")
    assert (passage.headings, passage.body) == (("Full",), "Empty\ntext")


def test_a_list_and_a_command_stay_with_their_lead_ins():
    steps = "".join(f"1. {SENTENCE}\n" for _ in range(9))
    listing = "go\n" * 40
    source = f"{SENTENCE * 13}\n\nTo restore:\n\n{steps}\n{SENTENCE * 13}\n\nRun this.\n\n```\n{listing}```"
    found = {block.text: passage for passage in passages(source) for block in passage.blocks}
    assert [block.kind for block in found["To restore:"].blocks].count("step") == 9
    assert found["Run this."].blocks[-1].kind == "code"


def test_an_abstract_stays_whole_and_a_huge_paragraph_is_cut_at_sentence_ends():
    assert len(passages(SENTENCE * 30)) == 1
    parts = passages(SENTENCE * 300)
    assert len(parts) > 10
    assert all(part.text.startswith("The service") and part.text.endswith("region.") for part in parts)


def test_a_long_listing_is_never_cut_inside_a_continued_command():
    parts = passages("```\n" + "deploy \\\n  --region west \\\n  --now\n" * 100 + "```")
    assert len(parts) > 1
    assert all(part.text.startswith("deploy") and part.text.endswith("--now") for part in parts)


def test_every_passage_of_a_long_table_names_its_columns():
    parts = passages("| Host | Port |\n|-|-|\n" + "".join(f"| db{n} | {n} |\n" for n in range(300)))
    assert len(parts) > 1
    assert all(part.body.startswith("Host: db") for part in parts)


def test_each_part_of_a_long_row_names_the_row_and_its_columns():
    parts = passages(f"| Host | Notes | Port |\n|-|-|-|\n| db1 | {SENTENCE * 60}| 5,001 |")
    assert len(parts) > 2
    assert all(part.body.startswith("Host: db1; Notes: The service") for part in parts)
    assert parts[-1].body.endswith("region.; Port: 5,001")
    assert sum(part.body.count("region.") for part in parts) == 60


def test_a_passage_is_on_one_page():
    blocks = tuple(Block(BlockKind.PARAGRAPH, "Short.", page=page) for page in (1, 1, 2))
    assert [(len(part.blocks), part.page) for part in split(Document(blocks))] == [(2, 1), (1, 2)]


@given(
    st.lists(
        st.tuples(
            st.sampled_from([SENTENCE, "x", "語。", "a\n", "\n\n", "\n- b", "\n# c\n"]), st.integers(1, 400)
        )
    )
)
def test_splitting_loses_nothing_and_keeps_blocks_small(runs):
    blocks = markdown.parse("".join(piece * count * (8 if piece == "x" else 1) for piece, count in runs[:8]))
    parts = [block for passage in split(Document(tuple(blocks))) for block in passage.blocks]
    assert "".join("".join(part.text for part in parts).split()) == "".join(
        "".join(b.text for b in blocks).split()
    )
    assert all(part.lines[1] - part.lines[0] < MOST_LINES for part in parts)
    assert all(len(part.text) <= WHOLE for part in parts)


def test_each_passage_of_a_long_quoted_message_opens_with_the_reply(documents):
    quoted = "".join(f"> Point {number} of the old plan still needs an owner.\n>\n" for number in range(80))
    [document] = documents("a.eml", f"Subject: Plan\n\nThe plan is cancelled.\n\n{quoted}")
    passages = split(document)
    assert len(passages) > 2
    assert all("The plan is cancelled.\nQuoted earlier message: Point" in each.body for each in passages)
