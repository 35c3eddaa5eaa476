"""Sources that are asked over the network. Opening one makes no request."""

import os
import re
from importlib.util import find_spec
from typing import TYPE_CHECKING

from weebill.kernel.errors import InputError

if TYPE_CHECKING:
    from weebill.search.online.remote import RemoteSource

__all__ = ["open_web", "open_wikipedia"]

_LANGUAGE = re.compile(r"simple|[a-z]{2,3}(?:-[a-z]+){0,2}")


def open_wikipedia(where: str | bool = True) -> "RemoteSource":
    """`where` is a language code, or a wiki's address or api.php. True is $WEEBILL_WIKIPEDIA or English."""
    from weebill.search.online.address import read_address
    from weebill.search.readers.wiki_dump import NEEDS_PARSER

    try:
        from weebill.search.online.wiki import WikiSource
    except ImportError as error:
        raise InputError(f"Reading {NEEDS_PARSER}") from error

    if where is True:
        where = _setting("WEEBILL_WIKIPEDIA") or "en"
    if isinstance(where, str) and _LANGUAGE.fullmatch(language := where.strip().lower()):
        where = f"https://{language}.wikipedia.org"
    return WikiSource(read_address(where, "A wiki is a language code, such as de, or a URL"))


def open_web(where: str | bool = True) -> "RemoteSource":
    """`where` is `brave`, `ddgs` or a SearXNG server's URL. True is the first of them that is set up."""
    from weebill.search.online import engines
    from weebill.search.online.address import read_address

    if where is True:
        where = _setting("SEARXNG_URL") or ("brave" if _setting("BRAVE_API_KEY") else _keyless())
    name = where.strip().lower() if isinstance(where, str) else None
    if name == "brave":
        return engines.Brave(_setting("BRAVE_API_KEY"))
    if name == "ddgs":
        return engines.Ddgs()
    return engines.Searxng(read_address(where, "A web search is brave, ddgs, or a SearXNG server's URL"))


def _keyless() -> str:
    if find_spec("ddgs") is None:
        raise InputError(
            "Web search needs SEARXNG_URL or BRAVE_API_KEY to be set, or else: pip install 'weebill[web]'"
        )
    return "ddgs"


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()
