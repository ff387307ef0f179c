"""Passwords, keys and tokens are known by a file's content. Every one here is made up."""

import io
import json
import random
import string

import pytest
import xlsxwriter

from sayso.documents import formats

PASSWORD = "not-a-real-one"
TOKEN = "ghp_" + "f4k3" * 9
KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + ("fake" * 16 + "\n") * 25 + "-----END PRIVATE KEY-----\n"
LOGINS = [["name", "url", "username", "password"], ["bank", "https://bank.test", "ada", PASSWORD]]
GUIDE = (
    "Each of us has a key, which the platform team hands out on the first day and replaces every year. " * 3
)


def table(separator, rows=LOGINS):
    return "\r\n".join(map(separator.join, rows))


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Our logins"], [], *LOGINS]):
            sheet.write_row(number, 0, row)
    return content.getvalue()


def read(name, content):
    content = content if isinstance(content, bytes) else content.encode()
    return list(formats.read_file(io.BytesIO(content), name))


def text_of(documents):
    return "\n".join(block.labelled for document in documents for block in document.blocks)


EXPORTS = {
    "commas.csv": table(","),
    "semicolons.csv": table(";").encode("cp1252"),
    "tabs.tsv": table("\t").encode("utf-16"),
    "commas.txt": table(","),
    "unicode.txt": table("\t").encode("utf-16"),
    "sheet.xlsx": workbook(),
    "table.md": table("|", [LOGINS[0], ["---"] * 4, LOGINS[1]]),
    "cloud.csv": f"Access key ID,Secret access key\nfake-id,{PASSWORD}",
    "vault.csv": "folder,name,login_username,login_password\n,bank,ada,correct horse battery staple",
    "phrase.csv": "Title,Url,Username,Password\nBank,bank.test,ada,My Example Has Fleas",
    "registry.json": json.dumps({"auths": {"registry.test": {"auth": "f4k3" * 5}}}),
    "header.txt": "Authorization: Bearer " + "f4k3" * 5,
    "german.csv": "Konto;Benutzer;Passwort\nBank;ada;Sommer",
    "oauth.json": json.dumps({"refresh_token": PASSWORD, "expires_in": 3600}),
    "vault.json": json.dumps({"items": [{"name": "bank", "login": {"password": "sunshine"}}]}, indent=2),
    "account.json": json.dumps({"type": "service_account", "private_key": KEY}),
    "lines.jsonl": json.dumps({"user": "ada", "apiKey": PASSWORD}),
    "settings.yaml": "database:\n  user: ada\n  password: sunshine\n",
    "deployment.yaml": f"env:\n  - name: API_TOKEN\n    value: {PASSWORD}\n",
    "profile.ini": f"[default]\naws_access_key_id = fake\naws_secret_access_key = {PASSWORD}\n",
    "profile.txt": f"[default]\naws_access_key_id = fake\naws_secret_access_key = {PASSWORD}\n",
    "variables.txt": f"DB_HOST=localhost\nDB_PASSWORD={PASSWORD}\nport=5432\n",
    "variables.sh": f"export STRIPE_SECRET_KEY='{PASSWORD}'\n",
    "address.txt": f"postgres://ada:{PASSWORD}@db.test/shop",
    "netrc.txt": "machine git.test login ada password sunshine\n",
    "export.xml": f"<Entry><Key>Password</Key><Value Protect='True'>{PASSWORD}</Value></Entry>",
    "servers.xml": f"<server><username>ada</username><password>{PASSWORD}</password></server>",
    "note.txt": f"Wifi\n\nPassword: {PASSWORD}\n",
    "pairs.csv": f"Service,Bank\nUser,ada\nPassword,{PASSWORD}",
    "bare.txt": TOKEN,
    "notes.csv": "name,notes,login_username,login_password\nbank,,ada,sunshine\n"
    + "safe,left 3 right 9,,\n" * 50,
    "notes.json": json.dumps({"items": [{"notes": "left 3 right 9", "secureNote": {"type": 0}}]}, indent=2),
    "fields.json": json.dumps({"loginFields": [{"value": "sunshine", "designation": "password"}]}),
    "keepass.xml": "<KeePassFile><Key>Password</Key><Value>correct horse battery</Value></KeePassFile>",
    "reversed.txt": "machine git.test password sunshine login ada\n",
    "connection.xml": '<add connectionString="Server=db;User Id=ada;Password=sunshine" />',
    "signed.txt": "https://store.test/backups?sp=r&sig=" + "f4k3" * 9,
    "folded.yaml": "password: >-\n  " + "f4k3" * 3,
    "ticks.md": f"Password: `{'f4k3' * 3}`",
    "armoured.txt": KEY,
    "armoured.md": KEY,
    "bundle.txt": "-----BEGIN CERTIFICATE-----\n" + ("cert" * 16 + "\n") * 200 + KEY,
}
EXPLANATIONS = {
    "header.md": "A key starts with -----BEGIN PRIVATE KEY-----.",
    "short.md": "Set `password` to your own, and keep the token secret.",
    "blank.md": "# Signing in\n\n```\nexport API_TOKEN=<your token>\npassword: ${PASSWORD}\n```",
    "sample.md": f"{GUIDE}\n\n```\npassword: hunter\nid = {'AKIA' + 'IOSFODNN7EXAMPLE'}\n```",
    "fields.md": "| field | meaning |\n|---|---|\n| password | Yours alone. |\n| token | Required |",
    "policy.csv": "System,Password,Password length\nMail,Required,12\nVPN,Changed every year,16",
    "glossary.txt": "Password: a word that only you know.\n\nToken: what the server gives you.",
    "client.py": "def connect(password):\n    login(password=password)\n",
    "lexer.py": "token = next_one\nsecret = os.environ['SECRET']\n",
    "rules.md": "| Setting | Value |\n|---|---|\n| Password | 12+ |\n| API key | yearly |",
    "labels.json": json.dumps({"password": "Passwort", "auth": "basic"}),
    "usage.csv": "Model,Input tokens,Cost per token\nsmall,12000,0.0001",
    "design.md": "| Token | Value |\n|---|---|\n| color-primary | blue |\n| space-2 | 8px |",
    "columns.md": "| Column | Type |\n|---|---|\n| password | varchar(255) |",
    "party.txt": "Secret: Santa\nBudget: 20",
    "bonds.md": "Bearer responsibilities apply.",
    "setup.md": "```\nexport DATABASE_URL=postgres://user:pass@localhost/shop\n```",
    "prices.csv": "Token,Price\nBitcoin,1\nEthereum,2",
    "signin.py": "def sign_in():\n    password = typed\n    send(password)",
    "model.json": json.dumps({"max_tokens": 4096, "eos_token": "</s>", "next_page_token": "abcd"}),
    "workflow.yml": "env:\n  TOKEN: ${{ secrets.TOKEN }}\n  password_file: /run/password\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_of_credentials_is_skipped_whatever_its_name_and_format(name):
    with pytest.raises(formats.UnreadableError, match="it holds secrets"):
        read(name, EXPORTS[name])


@pytest.mark.parametrize("name", EXPLANATIONS)
def test_a_file_that_only_explains_or_uses_credentials_is_read_whole(name):
    (document,) = read(name, EXPLANATIONS[name])
    assert document.blocks and not document.warnings


@pytest.mark.parametrize("secret", [TOKEN, KEY, "password: " + "f4k3" * 3])
def test_a_secret_pasted_into_a_page_is_starred_out_and_the_page_is_read(secret):
    (page,) = read("page.md", f"{GUIDE}\n\n```\n{secret}\n```\n\nAsk if it fails.")
    assert "f4k3" not in text_of([page]) and "fake" not in text_of([page])
    assert "starred out" in page.warnings[0] and page.blocks[-1].text == "Ask if it fails."


def test_a_configuration_with_a_plain_password_is_read_and_only_that_value_is_starred_out():
    services = "".join(f"  {name}:\n    image: {name}\n    restart: always\n" for name in ("web", "postgres"))
    text = text_of(read("compose.yml", f"services:\n{services}    environment:\n      DB_PASSWORD: postgres"))
    assert "image: postgres" in text and "DB_PASSWORD: ********" in text


def test_a_table_of_logins_in_a_page_is_starred_out():
    logins = table("|", [["User", "Password"], ["---"] * 2, ["ada", "Summer2024!"]])
    text = text_of(read("page.md", f"{GUIDE}\n\n{logins}"))
    assert "ada" in text and "Summer" not in text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps({"title": f"Use {TOKEN}", "text": GUIDE})),
        ("a.md", f"{GUIDE}\n\n| ci | {TOKEN} |\n|---|---|\n| docs | none |"),
    ],
)
def test_a_secret_in_a_heading_is_starred_out_wherever_the_heading_is_said_again(name, content):
    assert "f4k3" not in repr(read(name, content))


def test_one_record_of_credentials_costs_only_itself():
    records = [{"id": 1, "text": f"password={PASSWORD}"}, {"id": 2, "text": GUIDE}, {"id": 3, "text": TOKEN}]
    documents = read("all.jsonl", "\n".join(map(json.dumps, records)))
    assert [one.id for one in documents if one.blocks] == ["2"]
    assert [one.id for one in documents if any("secrets" in each for each in one.warnings)] == ["1", "3"]


def test_any_generated_password_is_known_in_a_table_and_in_json():
    draw = random.Random(1)
    for _ in range(300):
        password = "".join(
            draw.choices(string.ascii_letters + string.digits + "!@#$%^&*", k=draw.randint(12, 30))
        )
        for name, content in {
            "a.csv": f"user,password\nada,{password}",
            "a.json": json.dumps({"password": password}),
        }.items():
            with pytest.raises(formats.UnreadableError, match="it holds secrets"):
                read(name, content)
