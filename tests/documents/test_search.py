"""What a query finds."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import languages
from sayso.core.errors import NotFoundError, SaysoError
from sayso.documents import terms
from sayso.documents.collection import Collection
from sayso.documents.filters import Filters

OPERATIONS = {
    "alerts/KubePodCrashLooping.md": "The container keeps restarting. Read its logs.",
    "database.md": "# Database\n\nRaise `max_connections` if clients queue.\n\n"
    "## Expiry\n\nA row's time to live (TTL) is a week.",
    "network.md": "A multi-agent probe reports a timeout. Renew the certificate on version 1.2.",
    "budgets.md": "A PodDisruptionBudget limits evictions.",
    "cache.md": "The TTL of an entry is 1,500 seconds.",
    "errors.md": "The driver says connection reset by peer.",
    "peers.md": "A peer may reset its connection. A peer may reset it again.",
}
GERMAN = "Die Häuser der Stadt wurden nach dem Krieg von den Bürgern wieder aufgebaut."


@pytest.fixture
def folder(folder, backend):
    return folder


def test_a_document_is_found_however_its_words_are_typed(folder):
    wanted = {
        "KubePodCrashLooping": "KubePodCrashLooping",
        "kubepodcrashlooping": "KubePodCrashLooping",
        "pod crash loop": "KubePodCrashLooping",
        "crashlooping": "KubePodCrashLooping",
        "max_connections": "database",
        "maxConnections": "database",
        "max connections": "database",
        "multiagent": "network",
        "1500": "cache",
        "certifcate": "network",
        "evicitons": "budgets",
        "PDB": "budgets",
        '"connection reset by peer"': "errors",
    }
    folder.write(OPERATIONS)
    assert {query: folder.found(query)[0] for query in wanted} == wanted


def test_an_acronym_is_found_by_what_another_document_says_it_stands_for(folder):
    assert "cache" in folder.write(OPERATIONS).found("time to live")


def test_two_words_also_find_the_one_that_they_make(folder):
    assert set(folder.write(OPERATIONS).found("time out")) == {"database", "network"}


def test_a_version_is_not_the_number_of_its_digits(folder):
    assert folder.write(OPERATIONS).found("12") == []


def test_headings_count_for_every_passage_beneath_them(folder, ada):
    hits = folder.write(OPERATIONS).open().search("database expiry", ada)
    assert (hits[0].passage.headings, hits[0].position) == (("Database", "Expiry"), 1)


def test_query_syntax_is_just_text(folder):
    queries = [
        "multi-agent",
        '"probe',
        "NEAR(probe",
        "probe AND NOT",
        "terms:probe*",
        "-probe^2",
        "!probe:* & '",
    ]
    folder.write(OPERATIONS)
    assert [query for query in queries if folder.found(query) != ["network"]] == []


def test_any_text_at_all_can_be_a_query(folder, ada):
    collection = folder.write(OPERATIONS).open()

    @given(st.text(st.characters(exclude_categories=()), min_size=1).filter(str.strip))
    def check(query):
        assert len(collection.search(query, ada, top=3)) == 3
        assert all(mention.passages for mention in collection.mentions(query, ada))
        assert all(term.idf > 0 for term in collection.terms(query, ada))

    check()


@given(st.text() | st.text("aB1_-. 备份é"))
def test_a_passage_and_a_query_give_the_same_terms(text):
    forms, analysis = [terms.forms(word, "en") for word in terms.words(text)], terms.analyse(text, "en")
    assert analysis.parts.split() == [part for one in forms for part in one.parts]
    assert " ".join(analysis.wholes).split() == [whole for one in forms for whole in one.wholes]


@pytest.mark.parametrize(("query", "message"), [(" \n", "is empty"), ("word " * 2000, "shorten it")])
def test_an_empty_or_huge_query_is_refused(folder, ada, query, message):
    with pytest.raises(SaysoError, match=message):
        folder.open().search(query, ada)


def test_chinese_and_japanese_words_are_found(folder):
    folder.write(
        {
            "chinese.md": "我们每天晚上备份数据库，猫不可以进入机房。",
            "japanese.md": "障害INC4521はサーバーの再起動で解決しました。",
            "english.md": "Nothing of the kind.",
        }
    )
    queries = ["备份", "猫", "INC4521", "再起動", "ｻｰﾊﾞｰ"]
    assert [folder.found(query) for query in queries] == [["chinese"]] * 2 + [["japanese"]] * 3


def test_words_are_stemmed_in_their_documents_language(folder):
    folder.write({"stadt.md": GERMAN, "fr.md": "Les chevaux de la ferme sont dans le pré avec nous."})
    assert [folder.found(query) for query in ("Haus", "cheval", "pre")] == [["stadt"], ["fr"], ["fr"]]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (GERMAN, "de"),
        ("Las copias de seguridad se guardan en el servidor durante un mes.", "es"),
        ("Резервные копии хранятся на сервере один месяц.", "ru"),
        ("Kopie zapasowe są przechowywane na serwerze przez miesiąc i będą usunięte.", "pl"),
        ("バックアップは一か月保存されます。", "ja"),
        ("kubectl get pods --all-namespaces -o wide", "en"),
        ("Los Angeles, Las Vegas and El Paso are the offices that we have.", "en"),
        ("Risk in British men over fifty years of age", "en"),
        ("Antonín Dvořák wrote to Jiří Poděbrad and to Bedřich in the spring.", "en"),
        ("Antonín Dvořák Museum, Jiří z Poděbrad Square, Přerov: opening hours.", "en"),
        ("Tonari no Totoro (となりのトトロ) is a film that was made by a studio in Tokyo.", "en"),
        (
            "Lviv (Львів), like Kyiv (Київ) and Kharkiv (Харків), is a city that has an opera.",
            "en",
        ),
        ("हर रात बैकअप लिया जाता है और एक महीने तक रखा जाता है।", "hi"),
        ("", "en"),
    ],
)
def test_a_texts_language_is_told(text, language):
    assert languages.detect(text) == language


def test_the_english_reranker_judges_no_other_language(folder, ada):
    collection = folder.write(
        {f"{n}.md": f"Note {n} is on the rota." for n in range(20)} | {"de.md": GERMAN}
    ).open()
    assert collection.search("Häuser der Stadt", ada)[0].language == "de"
    collection.search("rota", ada, top=21, rerank=21)
    (_, _, multilingual), (_, texts, then_multilingual) = folder.models.reranked
    assert (multilingual, then_multilingual, len(texts), collection.language) == (True, False, 20, "en")


def test_several_queries_share_one_rerank_against_the_question(folder, ada):
    hits = folder.write(OPERATIONS).open().search("evictions", ada, also=["probe"], top=3, rerank=2)
    assert [(hit.source, hit.rerank) for hit in hits[:2]] == [("budgets", 0), ("network", 0)]
    assert hits[2].rerank is None
    assert [(query, len(texts)) for query, texts, _ in folder.models.reranked] == [("evictions", 2)]


def test_rarity_is_given_for_each_content_word(folder, ada):
    peer, probe, absent = (
        folder.write(OPERATIONS).open().terms("what are the peers of a probe or a zebra?", ada)
    )
    assert [(term.word, term.passages) for term in (peer, probe, absent)] == [
        ("peers", 2),
        ("probe", 1),
        ("zebra", 0),
    ]
    assert peer.idf < probe.idf < absent.idf


def test_a_table_of_contents_comes_after_the_section_and_is_not_judged(folder, ada):
    contents = "# Contents\n\n" + "".join(
        f"- [{name} backups](#{name})\n" for name in ("Making", "Testing", "Keeping", "Losing")
    )
    folder.write({"guide.md": contents + "\n# Testing backups\n\nRestore one every month, and time it."})
    section, listing = folder.open().search("backups", ada)
    assert (section.passage.navigation, listing.passage.navigation, listing.rerank) == (False, True, None)


def test_duplicates_do_not_crowd_the_results(folder):
    copies = {f"copy{n}/policy.md": "Refunds refunds refunds." for n in range(150)}
    folder.write(copies | {"faq.md": "Ask the desk about refunds and about many other things."})
    assert folder.found("refunds", top=2) == ["copy0/policy.md", "faq"]


def test_mentions_lists_every_document_that_holds_the_phrase(folder, ada):
    folder.write({f"{n:03}.md": "Our load balancers are fine." for n in range(120)})
    folder.write(
        {"twice.md": "# A\n\nA load balancer.\n\n# B\n\nThe LoadBalancer.", "no.md": "Balance the load."}
    )
    found = folder.open().mentions("load balancer", ada)
    assert [(mention.hit.source, mention.passages) for mention in found] == [
        ("twice", 2),
        *((f"{n:03}", 1) for n in range(120)),
    ]


def test_filters_narrow_by_folder_type_and_date(folder, ada):
    leave = "---\ndate: 2021-03-31\n---\nLeave policy."
    folder.write({"hr/leave.md": leave, "hr-old/old.md": "Old policy.", "pay.txt": "Pay policy."})
    os.utime(folder.path / "hr-old/old.md", (1e9, 1e9))
    for filters, sources in (
        (Filters(folders=["hr"]), {"leave"}),
        (Filters(folders=["hr-old", "pay.txt"]), {"old", "pay"}),
        (Filters(types=[".TXT"]), {"pay"}),
        (Filters(since="2021", until="2021-03"), {"leave"}),
        (Filters(until="2020"), {"old"}),
        (Filters(since="2022", types=["md"]), set()),
    ):
        assert {hit.source for hit in folder.open().search("policy", ada, filters=filters)} == sources
        assert folder.open().coverage(ada, filters=filters).documents == len(sources)


@pytest.mark.parametrize(
    "dates",
    [{"since": "March"}, {"until": "2024-13"}, {"since": "20240309"}, {"since": "2024", "until": "2023"}],
)
def test_a_bad_date_is_refused(dates):
    with pytest.raises(SaysoError, match=r"not a date|later than"):
        Filters(**dates)


def test_every_source_is_unique_and_can_be_read(folder, ada):
    records = [
        {"id": "x", "text": "One."},
        {"id": "x", "text": "Two."},
        {"id": "a/README.md", "text": "Three."},
    ]
    folder.write(
        {"a/README.md": "Four.", "b/readme.md": "Five.", "r.jsonl": records, "odd [1], too.md": "Six."}
    )
    collection = folder.open()
    read = {source: collection.read(source, ada)[0].passage.text for source, _, _ in collection.sources(ada)}
    assert sorted(read.values()) == ["Five.", "Four.", "One.", "Six.", "Three.", "Two."]
    assert not set("[],") & set("".join(read))
    with pytest.raises(NotFoundError, match="no such document"):
        collection.read("README", ada)


def test_other_folders_do_not_colour_a_folders_scores(folder, folder_at, tmp_path, ada):
    def scores():
        return [(hit.source, hit.lexical) for hit in folder.open().search("peer connection", ada)]

    folder.write(OPERATIONS)
    before = scores()
    folder_at(tmp_path / "other").write({f"{n}.md": "peer " * n for n in range(1, 9)}).open().refresh()
    folder.write({"passing.md": "peer peer connection"}).open().refresh()
    (folder.path / "passing.md").unlink()
    assert scores() == before


def test_the_real_models_find_other_words_and_leave_real_words_alone(folder, ada):
    folder.write(OPERATIONS | {"leave.md": "Staff get 25 days of paid holiday a year."})
    collection = Collection(folder.path)
    best = collection.search("how much vacation can employees take?", ada)[0]
    assert (Path(best.path).name, best.lexical) == ("leave.md", None)
    assert best.vector > 0.3
    assert collection.correct("holliday stuff", ada) == "holiday stuff"
