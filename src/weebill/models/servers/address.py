"""From a model's name to its server, and to the one key that this server may see."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from weebill.kernel.errors import InputError

SHORTEST_SECRET = 8
"""A shorter key is a stand-in such as EMPTY, and may well be a word of an ordinary text."""

_OPENAI_URL = "https://api.openai.com/v1"
_OLLAMA_PORT = 11434
_AT_URL = re.compile(r"(?P<model>.+?)@(?P<url>https?://.*)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"[\w.-]+|[\da-f:.]+")
_LISTENS_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_ANY_HOST = "WEEBILL_API_KEY"


@dataclass(frozen=True)
class ServerAddress:
    """`url` has no credentials and no final slash, so it can be shown."""

    kind: Literal["url", "openai", "ollama"]
    model: str
    url: str
    key_variable: str | None = None
    key: str = field(default="", repr=False)

    @property
    def is_loopback(self) -> bool:
        host = (urlsplit(self.url).hostname or "").removesuffix(".").removeprefix("::ffff:")
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return bool(re.fullmatch(r"(.+\.)?localhost|127(\.\d+){1,2}", host))


def names_a_server(name: str) -> bool:
    """Also true of a mistyped one, which must not be repeated in an error: it may hold a password."""
    return name.startswith(("openai:", "ollama:")) or "@" in name or "://" in name


def read_address(name: str) -> ServerAddress:
    """Raises InputError, which never quotes the name."""
    for variable in (*(each for each in os.environ if each.startswith(_ANY_HOST)), "OPENAI_API_KEY"):
        if len(key := os.environ.get(variable, "").strip()) >= SHORTEST_SECRET and key in name:
            raise InputError(f"The model's name holds the value of {variable}. Names are stored with a run.")
    kind, _, model = name.partition(":")
    if kind in ("openai", "ollama"):
        variable = "OPENAI_BASE_URL" if kind == "openai" else "OLLAMA_HOST"
        if not model.strip() or "://" in model or not model.isprintable():
            raise InputError(f"Write {kind}:NAME with a model's name alone. {variable} names the server.")
        return _at_openai(model) if kind == "openai" else ServerAddress("ollama", model, _ollama_url())
    found = _AT_URL.fullmatch(name)
    if not found or "://" in found["model"] or not found["model"].isprintable():
        raise InputError(
            "The model is not a path here. For a model on a server, write NAME@http://host:port/v1."
        )
    url = _api_url(found["url"], "The model's URL", _ANY_HOST)
    variable = _own_variable(url) if _own_variable(url) in os.environ else _ANY_HOST
    return ServerAddress("url", found["model"], url, variable, _key(variable))


def refuse_shared_key(addresses: Iterable[ServerAddress]) -> None:
    """A key that names no host can be meant for only one."""
    own = sorted(
        {_own_variable(each.url) for each in addresses if each.key and each.key_variable == _ANY_HOST}
    )
    if len(own) > 1:
        raise InputError(
            f"{_ANY_HOST} would go to {len(own)} hosts. Set {' and '.join(own)} instead. "
            "An empty one sends no key."
        )


def _own_variable(url: str) -> str:
    return f"{_ANY_HOST}_{re.sub('[^A-Z0-9]', '_', (urlsplit(url).hostname or '').upper())}"


def _at_openai(model: str) -> ServerAddress:
    key, chosen = _key("OPENAI_API_KEY"), os.environ.get("OPENAI_BASE_URL", "").strip()
    if not key and not chosen:
        raise InputError("Set OPENAI_API_KEY to use a model at OpenAI.")
    url = _api_url(chosen or _OPENAI_URL, "OPENAI_BASE_URL", "OPENAI_API_KEY")
    return ServerAddress("openai", model, url, "OPENAI_API_KEY", key)


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{variable} has a space, a line break or another character that no key has.")
    return key


def _api_url(text: str, source: str, key_variable: str) -> str:
    url = _checked(text.strip(), source, f" Put the key in {key_variable}.").removesuffix("/chat/completions")
    return url if urlsplit(url).path else f"{url}/v1"


def _ollama_url() -> str:
    """As Ollama reads the variable: any part may be left out, and its port is implied only with no scheme."""
    text = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'").strip()
    scheme, has_scheme, rest = text.partition("://")
    place, slash, path = (rest if has_scheme else text).partition("/")
    if place.count(":") > 1 and "[" not in place:
        place = f"[{place}]"
    if not place or place.startswith(":"):
        place = f"127.0.0.1{place}"
    if not has_scheme and ":" not in place.rpartition("]")[2]:
        place += f":{_OLLAMA_PORT}"
    url = _checked(f"{scheme if has_scheme else 'http'}://{place}{slash}{path}", "OLLAMA_HOST")
    return url.removesuffix("/v1").removesuffix("/api")


def _checked(url: str, source: str, advice: str = "") -> str:
    # Anywhere in the text, since a password may hold a slash.
    if any(mark in url for mark in "@?#"):
        raise InputError(f"{source} can't hold a user, a password or a query.{advice}")
    unusable = InputError(f"{source} is not an address such as http://127.0.0.1:8080.")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise unusable from None
    if parts.scheme not in ("http", "https") or not _HOST.fullmatch(host) or not url.isprintable():
        raise unusable
    host = _LISTENS_EVERYWHERE.get(host, host)
    place = (f"[{host}]" if ":" in host else host) + ("" if port is None else f":{port}")
    return f"{parts.scheme}://{place}{parts.path.rstrip('/')}"
