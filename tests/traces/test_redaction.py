import json
import re
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import redact
from sayso.redaction import redact_secrets

# Joined here, so that no scanner takes this file for a leak.
BODY = "q7Zp4Lm2Xc9Vb1Nk8Rt5Wy3Hd6Fg0Js4Ae7U"
JWT = ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxMjMifQ", BODY])
PREFIXES = [
    "sk-",
    "sk-proj-",
    "sk-ant-api03-",
    "sk_live_",
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "hf_",
    "AIza",
]
PEM = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{BODY}\n{BODY}\n"


@pytest.mark.parametrize("token", [*(prefix + BODY for prefix in PREFIXES), JWT, "AKIA" + BODY[:16].upper()])
@pytest.mark.parametrize("around", ["{}", "bad key ({}), try again", "密钥{}无效", "line\\n{}"])
def test_a_token_is_hidden_wherever_it_stands(token, around):
    assert redact(around.format(token)) == around.format("[secret]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgresql://app:{}@db.example.com:5432/main", "p@ss:w0rd"),
        ("redis://:{}@cache:6379", "swordfish"),
        ("Authorization: Bearer {}", BODY),
        ("Authorization: Basic {}\nAccept: */*", "dXNlcjpwYXNz"),
        ("{{'authorization': 'Token {}'}}", BODY),
        ("Cookie: {}\nHost: example.com", "sid=abc; theme=dark"),
        ("X-Api-Key: {}", "abcdef"),
        ("DB_PASSWORD={} ./run", "swordfish"),
        ("password: {}", "a,b;c&d"),
        ('password = "{}" # old', 'correct \\"horse\\" battery'),
        ("login(user='ann', password='{}')", "two words"),
        ('{{"clientSecret": "{}", "id": 7}}', "abc"),
        ('"{{\\"access_token\\": \\"{}\\"}}"', "abc"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPx"),
        ("https://example.com/a?sig={}&page=2", BODY),
        ("mysql --password {} main", "hunter2"),
        ("my password is {} for now", "hunter2"),
        ("before\n{}\nafter", PEM + "-----END RSA PRIVATE KEY-----"),
        ("cut short: {}", PEM),
    ],
)
def test_a_secret_is_hidden_and_its_surroundings_stay(around, secret):
    assert redact(around.format(secret)) == redact_secrets(around.format(secret)) == around.format("[secret]")


@pytest.mark.parametrize(
    ("data", "mask"),
    [
        ("ann.lee+bills@mail.example.co.uk", "[email]"),
        ("jürgen@bücher.example", "[email]"),
        ("ann%40example.com", "[email]"),
        ("+44 20 7946 0958", "[phone]"),
        ("+14155550123", "[phone]"),
        ("+1 (415) 555-0123", "[phone]"),
        ("(415) 555-0123", "[phone]"),
        ("415-555-0123", "[phone]"),
        ("020 7946 0958", "[phone]"),
        ("06 39 98 12 34", "[phone]"),
        ("4111 1111 1111 1111", "[card]"),
        ("5555-5555-5555-4444", "[card]"),
        ("378282246310005", "[card]"),
        ("3782 822463 10005", "[card]"),
        ("DE89 3704 0044 0532 0130 00", "[iban]"),
        ("GB82WEST12345698765432", "[iban]"),
        ("078-05-1120", "[national id]"),
        ("AB 12 34 56 C", "[national id]"),
        ("12345678Z", "[national id]"),
        ("111.444.777-35", "[national id]"),
        ("11010519491231002X", "[national id]"),
    ],
)
def test_personal_data_is_hidden_unless_only_secrets_are_asked_for(data, mask):
    assert redact(f"Use {data}, or {data}.") == f"Use {mask}, or {mask}."
    assert redact_secrets(data) == data


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T09:26:53.589+01:00 and 2026-03-14 09:26:53 +0100 and 03/04/2026 and 01 02 2026",
        "v1.22.3, 10.0.19045.3803, react@18.2.0, logo@2x.png, git@github.com:team/repo.git",
        "T-100, INC-2024-000123, order 4111111111111112, ISBN 978-3-16-148410-0, CVE-2021-44228",
        "1773480413 1773480413589 1773480413589793238 3.141592653589793 0.4111111111111111",
        "192.168.100.200:8080, http://localhost:8080/a?b=c, 1,234,567.89, +0.12345678, +12.3456789",
        "max_tokens=4096, input_tokens: 120, token_count=3, password=None, next_page_token=abc",
        '{"encryptionKey": {"type": "KMS"}, "secrets": ["name"]}',
        "sk-learn-and-all-its-friends, task-0123456789abcdef0123, hf_hub_download_to_folder",
        "A token: the smallest unit. The password is required. Bearer authentication is used.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@given(st.randoms(use_true_random=True), st.datetimes())
def test_ids_digests_and_times_are_left_alone(random, moment):
    text = f"{uuid.UUID(int=random.getrandbits(128))} {random.randbytes(20).hex()} at {moment}"
    assert redact(text) == text


def test_json_is_redacted_by_key_and_by_value_and_keeps_its_shape():
    value = {
        "user": {"Password": 1234, "apiKey": "abc", "has_password": True, "token": None, "max_tokens": 5},
        "env": [{"name": "DB_PASSWORD", "value": "abc"}, {"name": "PORT", "value": "80"}],
        "headers": [["Authorization", "abc"], ["Accept", "*/*"]],
        "seen": {"ann@example.com": 1, "bob@example.com": 2},
        "person": {"phone": 4155550123, "ssn": "078051120", "card": 4111111111111111, "id": 4155550123},
    }
    before = json.dumps(value)
    assert redact(value) == {
        "user": {
            "Password": "[secret]",
            "apiKey": "[secret]",
            "has_password": True,
            "token": None,
            "max_tokens": 5,
        },
        "env": [{"name": "DB_PASSWORD", "value": "[secret]"}, {"name": "PORT", "value": "80"}],
        "headers": [["Authorization", "[secret]"], ["Accept", "*/*"]],
        "seen": {"[email]": 1, "[email] #2": 2},
        "person": {"phone": "[phone]", "ssn": "[national id]", "card": "[card]", "id": 4155550123},
    }
    assert json.dumps(value) == before


def test_endless_nesting_is_cut_off_rather_than_let_through():
    value = "ann@example.com"
    for _ in range(5000):
        value = [value]
    assert "ann@" not in json.dumps(redact(value))


@given(st.text(), st.text())
def test_no_neighbouring_text_shields_a_token(before, after):
    assert BODY not in redact(f"{before} ghp_{BODY} {after}")


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "1",
        "1 ",
        "a.",
        "a@",
        "+1",
        "sk-",
        "eyJ",
        "://a:",
        'token="',
        "token=",
        "cookie:",
        "-",
        "AB12",
        "\\n",
    ],
)
def test_hostile_text_is_got_through(unit):
    """At this length a quadratic pattern would take minutes."""
    assert redact(unit * (200_000 // len(unit)) + "\nann@example.com").endswith("\n[email]")


def test_saysos_own_tokens_are_hidden_and_its_metrics_names_are_not(sayso):
    token = re.search(r"sayso_[\w-]+", sayso("tokens", "create", "ada", "--role", "asker").stdout)[0]
    assert token not in redact(f"I pasted {token} here")
    assert redact("sayso_oldest_approval_seconds") == "sayso_oldest_approval_seconds"
