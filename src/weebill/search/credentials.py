"""Recognising keys and credentials by the names and formats that programs give them.

Prose is never judged by its words: "The guest password is kestrel" is what a handbook is for.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

MASK = "[secret left out]"

_KEY_FILE = re.compile(
    r"(?:^|/)(?:id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)?|ssh_host_\w+_key|secring\.gpg"
    r"|[^/]+\.(?:pem|key|ppk|p8|p12|pfx|jks|keystore|keytab|kdbx?|keychain(?:-db)?))$"
)
_CREDENTIALS_FILE = re.compile(
    r"(?:^|/)(?:[^/]*\.env|\.env\.(?!(?:example|sample|template|dist)$)[\w.-]+"
    r"|[._]netrc|\.?(?:pgpass|htpasswd|pypirc|git-credentials|s3cfg|vault-token|kubeconfig)"
    r"|\.kube/config|\.docker/config\.json|\.?credentials|[^/]+\.tfstate|client_secret[^/]*\.json"
    r"|(?:[^/]*[._-])?(?:credentials|secrets?|accesskeys)\.(?:json|ya?ml|toml|ini|cfg|conf|properties))$"
)
_COPY_SUFFIXES = re.compile(r"(?:\.(?:gz|bak|backup|old|orig|save)|~)+$")
_SETTINGS_FILE = re.compile(
    r"\.(?:json|ya?ml|toml|ini|cfg|cnf|conf|config|properties|tfvars)$|(?:^|/)\.(?:\w+rc|env\.\w+)$"
)

# A header alone is only a mention. A body that was cut short still gives much of a key away.
_KEY_BLOCK = re.compile(
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    r"(?:[\s>#*]{1,40}(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,100}){0,3}"
    r"(?:[\s\\][^-]{0,8000}-{4,5} ?END [A-Z0-9 ]{0,50}-{4,5}|(?:(?:\\n|[\s>#*]){1,40}[A-Za-z0-9+/=]{16,})+)"
)
_KEY_FORMAT = re.compile(r"\s*(?:PuTTY-User-Key-File-\d:|(?:#.*\n){0,3}AGE-SECRET-KEY-1)")
_TOKEN = re.compile(
    r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|gh[pousr]_\w{36,}|github_pat_\w{50,}|glpat-[\w-]{20,}"
    r"|xox[abeprs]-[\w-]{20,}|[rs]k_live_\w{16,}|sk-(?:ant|proj)-[\w-]{30,}|sk-[A-Za-z0-9]{40,}"
    r"|AIza[\w-]{35}|(?:hf|npm)_[A-Za-z0-9]{34,}|pypi-AgE[\w-]{50,}|AGE-SECRET-KEY-1[A-Z0-9]{50,})"
)
_TOKEN_OPENINGS = re.compile(r"AKIA|ASIA|gh[pousr]_|_pat_|glpat|xox|k_live|sk-|AIza|hf_|npm_|pypi-|AGE-")
_IN_URL = re.compile(r"://[^\s:/@]{0,100}:(?P<value>[^\s/@]{1,200})@")

_VALUE = r"""(?:"(?P<double>[^"\n]{1,500})"|'(?P<single>[^'\n]{1,500})'|(?P<value>[^\s"'`]{1,500}))"""
# In a settings file, `password: x` is a setting. Anywhere else, only a variable's name shows that.
_SETTING = re.compile(
    r"(?:password|passwd|passphrase|[_.-](?:pass|pwd)|(?P<key>secret|(?<!next)(?<!page)(?<!page_)token"
    r"|(?:secret|api|access|private|account|signing|encryption)[_-]?key))"
    rf"""["']?[ \t]{{0,40}}[:=][ \t]{{0,40}}{_VALUE}(?=[ \t]{{0,40}}(?:[,;}}#\r\n]|$))""",
    re.IGNORECASE,
)
_XML_SETTING = re.compile(
    r"""(?:password|passwd|passphrase)(?:>|="|" value=")(?P<value>[^\s<>"]{1,500})["<]""", re.IGNORECASE
)
_VARIABLE = re.compile(
    rf"(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|(?P<key>SECRET|(?:SECRET|API|ACCESS|PRIVATE)_?KEY|_TOKEN"
    rf"""|aws_secret_access_key))(?:=| = (?=["'])|(?<=_key) = ){_VALUE}"""
)
# A connection string, or a table's row as the readers write it.
_FIELD = re.compile(
    r"""; ?(?:Password|Pwd|AccountKey)(?:=|: (?=[^\s;]+(?:;|$)))(?P<value>[^\s;"']{1,500})""",
    re.IGNORECASE | re.MULTILINE,
)
_PLACEHOLDER = re.compile(
    r"[<{\[(]|\$[{(]|[\w.]+[(\[]"
    r"|(?:\$[A-Z_]+|%\w+%|%s|[*.|>~-]+|(?i:x+|null|none|true|false|string|password)),?$"
)
_SHORTEST_KEY = 8
_PASSWORD_COLUMN = re.compile(r'(?:^|[,;\t])"?(?:(?:login_)?password|secret access key)"?(?:[,;\t]|$)')


def credentials_reason(name: str, text: str = "") -> str | None:
    """What the file is, if it is a key or holds credentials as its settings. `text` may be its start."""
    name = _COPY_SUFFIXES.sub("", name.lower().replace("\\", "/")[-500:])
    text = text.removeprefix("\ufeff")
    if _KEY_FILE.search(name):
        return "a key or certificate"
    if _KEY_BLOCK.match(text.lstrip()) or _KEY_FORMAT.match(text):
        return "a private key"
    if _CREDENTIALS_FILE.search(name):
        return "a file of credentials"
    # XML is as often a document, so only its markup can show it to be settings.
    in_xml = name.endswith(".xml") and any(_values(_XML_SETTING, text))
    if in_xml or (_SETTINGS_FILE.search(name) and (secrets_in(text) or secret_settings(text))):
        return "settings that hold a password or key"
    is_table = PurePosixPath(name).suffix in (".csv", ".tsv")
    if is_table and _PASSWORD_COLUMN.search(text.partition("\n")[0].strip().lower()):
        return "a table of passwords"
    return None


def secrets_in(text: str) -> list[str]:
    """Private keys, services' tokens, passwords in addresses and the values of variables like DB_PASSWORD."""
    return [text[start:end] for start, end in _secret_spans(text)]


def secret_settings(text: str) -> list[str]:
    """The values of settings such as `password: x`. Only in a settings file are they sure to be secrets."""
    return [text[start:end] for pattern in (_SETTING, _XML_SETTING) for start, end in _values(pattern, text)]


def masked(text: str) -> str:
    """The text with `MASK` for each of its secrets. Its lines keep their numbers."""
    parts, done = [], 0
    for start, end in _secret_spans(text):
        if start >= done:
            parts += [text[done:start], MASK, "\n" * text.count("\n", start, end)]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _secret_spans(text: str) -> list[tuple[int, int]]:
    # Every indexed passage comes here, so each pattern runs only where it could match.
    spans: list[tuple[int, int]] = []
    if "PRIVATE KEY" in text:
        spans += (found.span() for found in _KEY_BLOCK.finditer(text))
    if _TOKEN_OPENINGS.search(text):
        spans += (found.span() for found in _TOKEN.finditer(text) if "EXAMPLE" not in found[0])
    if "@" in text:
        spans += _values(_IN_URL, text)
    if "=" in text:
        spans += _values(_VARIABLE, text)
    if ";" in text:
        spans += _values(_FIELD, text)
    return sorted(set(spans))


def _values(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    for found in pattern.finditer(text):
        group = found.lastgroup or "value"
        is_too_short = found.groupdict().get("key") and len(found[group]) < _SHORTEST_KEY
        if not is_too_short and not _PLACEHOLDER.match(found[group]):
            yield found.span(group)
