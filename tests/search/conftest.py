import os

import pytest
from fake_services import FakeSearch, FakeWiki

from weebill.search.online import engines, rate_limit

SETTINGS = ("SEARXNG_URL", "BRAVE_API_KEY", "WEEBILL_WIKIPEDIA", "WEEBILL_CONTACT")
STORING = ("WEEBILL_REPLY_DAYS", "WEEBILL_STORE_BRAVE")


@pytest.fixture
def waits(monkeypatch, tmp_path):
    """The seconds of each wait, which takes no time. The cache is empty and no service is set up."""
    for name in (*SETTINGS, *STORING, *(name for name in os.environ if name.lower().endswith("_proxy"))):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    waited = []
    monkeypatch.setattr(rate_limit, "wait", lambda closed, seconds: waited.append(seconds))
    monkeypatch.setattr(rate_limit, "monotonic", lambda: 1000 + sum(waited))
    return waited


@pytest.fixture
def wiki(waits):
    with FakeWiki() as server:
        yield server


@pytest.fixture
def engine(waits, monkeypatch):
    """SearXNG, which also stands in for Brave."""
    with FakeSearch() as server:
        monkeypatch.setattr(engines, "BRAVE_URL", server.brave_url)
        yield server
