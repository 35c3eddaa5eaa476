"""All the secrets here are invented, and put together from parts so that no scanner takes them for real."""

import random

import pytest

from weebill.search.credentials import MASK, credentials_reason, masked, secrets_in

BODY = "MIIEfake" * 8
KEY = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{BODY}\n{BODY}\nAb==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    "name",
    [
        *("credentials.json", "id_rsa", "ssh/id_ed25519_work", "server.pem", "TLS.KEY", "vault.kdbx"),
        *("prod.env", ".env", "app/.env.local", "prod.env.bak", "credentials.json.gz", ".aws/credentials"),
        *("secrets.yaml", "gcp-credentials.json", ".netrc", "terraform.tfstate", r"app\.kube\config"),
    ],
)
def test_files_known_by_their_name(name):
    assert credentials_reason(name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", f"\ufeff\n{KEY}\n"),
        ("login", "PuTTY-User-Key-File-3: ssh-ed25519\n"),
        ("account.json", '{"private_key": "' + KEY.replace("\n", "\\n") + '"}'),
        ("app.json", '{"database_password": "pw-fake-555"}'),
        ("compose.yml", "db:\r\n  POSTGRES_PASSWORD: pw-fake  # change it\r\n"),
        ("my.cnf", "[client]\npassword = pw-fake"),
        ("app.toml", "apiKey = 'fake-fake-123'\n"),
        ("settings.xml", "<server><password>pw-fake</password></server>"),
        ("context.xml", '<Resource password="pw-fake" url="db"/>'),
        ("web.config", '<add key="SmtpPassword" value="pw-fake" />'),
        ("app.yaml", "url: postgres://app:pw-fake@db/main\n"),
        ("export.csv", "name,url,username,password\r\nbank,x,ada,pw-fake\r\n"),
    ],
)
def test_files_known_by_their_content(name, text):
    assert credentials_reason(name, text)
    assert not credentials_reason(name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("passwords.md", "# Passwords\n\nChange your password every year.\nWi-Fi password: kestrel42\n"),
        ("credentials.md", "A key begins with `-----BEGIN RSA PRIVATE KEY-----`. Never share it."),
        ("keys.md", 'It begins "-----BEGIN PRIVATE KEY-----" and ends "-----END PRIVATE KEY-----".'),
        ("secret.txt", "The party is on Friday."),
        ("id_rsa.pub", "ssh-rsa AAAA"),
        ("environment.md", "Set PASSWORD_MIN_LENGTH=12, MAX_TOKENS=100 and API_KEY=<your key>."),
        (".env.example", "DB_PASSWORD=\nAPI_KEY=${KEY}\n"),
        ("pom.xml", "<password>${env.PASSWORD}</password><p>Set password: yours\n</p>"),
        ("api.yaml", "password:\n  type: string\nhint: your password: keep it safe\nsecret: false\n"),
        ("page.json", '{"nextToken": "abcdefghijkl", "password": null, "bos_token": "<s>"}'),
        ("settings.py", 'PASSWORD = os.environ["PASSWORD"]\nconnect(password=password)\n'),
        ("policy.csv", "rule,password length\n1,12\n"),
    ],
)
def test_ordinary_files_are_neither_left_out_nor_masked(name, text):
    assert (credentials_reason(name, text), masked(text)) == (None, text)


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("Paste this:\n\n", KEY, "\n\nThen restart."),
        ("It starts ", KEY[:96], " ..."),
        ("export DB_PASSWORD=", "pw-fake-444", "\nmake"),
        ('SECRET_KEY = "', "fake fake fake", '"'),
        ("aws_secret_access_key = ", "fake/fake+fake", ""),
        ("Use postgres://app:", "pw-fake", "@db/main."),
        ("Server=db;User Id=sa;Password=", "pw-fake", ";"),
        ("Site: bank; User: ada; Password: ", "$pw-fake", ""),
        ("The bot has ", "ghp_" + "fake" * 9, "."),
    ],
)
def test_a_secret_in_a_document_is_masked_and_the_rest_stays(before, secret, after):
    text = before + secret + after
    assert secrets_in(text) == [secret]
    assert masked(text) == before + MASK + "\n" * secret.count("\n") + after


def test_masking_any_text_keeps_its_lines_and_leaves_no_secret():
    chance = random.Random(0)
    parts = [KEY, "DB_PASSWORD=pw-fake", "x://a:pw-fake@b", "word", '"', "=", "é", "-----BEGIN"]
    for _ in range(300):
        text = "".join(chance.choice(parts) + chance.choice(" \n") for _ in range(8))
        result = masked(text)
        assert result.count("\n") == text.count("\n")
        assert "pw-fake" not in result
        assert BODY not in result


@pytest.mark.parametrize("unit", ["# ", " ", "password=", KEY[:32], "://a:", ";Password: ", "sk-", "\n"])
def test_repetition_does_not_stall_the_patterns(unit):
    text = unit * (60_000 // len(unit))
    assert credentials_reason("app.json", text) in (None, "settings that hold a password or key")
    assert masked(text).count("\n") == text.count("\n")
