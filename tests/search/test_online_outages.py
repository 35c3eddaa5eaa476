"""Failures, rate limits and stored replies, which all online sources share."""

import gzip
import json
import logging
import os
import re
import threading
import time
from email.utils import formatdate
from functools import cache

import pytest
from common import weebill
from fake_services import FakeWiki, Reply

from weebill import InputError, OutageError, net
from weebill.search.online import client, open_wikipedia, rate_limit, replies, wiki_api


def api_error(code, **headers):
    return Reply({"error": {"code": code, "info": "Not now."}}, headers=headers)


@pytest.fixture
def source(wiki):
    """It has already learnt what kind of wiki this is."""
    with open_wikipedia(f"{wiki.url}/w/api.php") as opened:
        opened.page("C")
        wiki.requests.clear()
        yield opened


def read_anew(server, title="Tart"):
    with open_wikipedia(server.url) as opened:
        return opened.page(title)[0].text


@pytest.mark.parametrize(
    ("fault", "attempts", "reason"),
    [
        (Reply("Forbidden", 403), 1, "403 Forbidden. Set WEEBILL_CONTACT"),
        (Reply("<html>Log in to the hotel's network</html>"), 1, "not JSON"),
        (Reply(""), 1, "not JSON"),
        (Reply({}), 1, "unknown form"),
        (Reply({"query": {"pages": 3}}), 1, "unknown form"),
        (api_error("readapidenied"), 1, "readapidenied"),
        (api_error("maxlag"), 3, "maxlag"),
        (api_error("cirrussearch-too-busy-error"), 3, "too-busy"),
        (Reply({"batchcomplete": "", "warnings": {"search": {"*": "Timed out."}}}), 3, "Timed out"),
        (Reply("<html>Slow down</html>", 429), 3, "429"),
        (Reply("Down", 503), 3, "503"),
        (Reply('{"query"', headers={"Content-Length": 99}), 3, "no usable answer"),
    ],
)
def test_an_outage_is_an_error_and_is_not_remembered(wiki, source, fault, attempts, reason):
    wiki.faults += [fault] * attempts
    with pytest.raises(OutageError, match=reason):
        source.search("tart", 3)
    assert len(wiki.requests) == attempts
    assert source.search("tart", 3)[0].title == "Tart"


def test_silence_is_an_outage(wiki, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.05)
    wiki.faults += [Reply(status=None)] * 3
    with pytest.raises(OutageError, match="did not answer"):
        read_anew(wiki)


def test_an_endless_reply_is_an_outage(source, monkeypatch):
    monkeypatch.setattr(net, "LARGEST_REPLY_BYTES", 100)
    with pytest.raises(OutageError, match="sent over"):
        source.page("Tartu")


def test_retries_wait_as_long_as_they_are_told_to(wiki, source, waits):
    wiki.faults += [Reply("", 429, {"Retry-After": 39}), api_error("maxlag", **{"Retry-After": 1})]
    assert source.page("Tart")
    wiki.faults += [Reply("", 502, {"Retry-After": "soon"}), Reply("", 502)]
    assert source.page("Tartu")
    assert waits == [39, 5, 1, 2]
    assert wiki.requests[0].query["maxlag"] == "5"


@pytest.mark.parametrize(
    "wait", [7200, formatdate(time.time() + 86400, usegmt=True)], ids=["seconds", "date"]
)
def test_a_long_wait_is_reported_and_respected(wiki, source, waits, wait):
    wiki.faults.append(Reply("", 429, {"Retry-After": wait}))
    for title in ("Tart", "Tartu"):
        with pytest.raises(OutageError, match="wait"):
            source.page(title)
    assert (len(wiki.requests), waits) == (1, [])


@pytest.mark.parametrize(("contact", "limit"), [("", 10), ("ada@example.org", 200)])
def test_all_of_wikimedia_shares_a_limit_that_depends_on_the_contact(
    wiki, waits, monkeypatch, contact, limit
):
    monkeypatch.setattr(wiki_api, "_WIKIMEDIA", re.compile(r"127\.0\.0\.1"))
    monkeypatch.setattr(wiki_api, "_wikimedia_limit", cache(wiki_api._wikimedia_limit.__wrapped__))
    monkeypatch.setenv("WEEBILL_CONTACT", contact)
    monkeypatch.setenv("WEEBILL_REPLY_DAYS", "0")
    with open_wikipedia(wiki.url) as one, open_wikipedia(wiki.url) as other:
        for number in range(limit - 2):
            (one, other)[number % 2].page(f"Page {number}")
        assert (len(wiki.requests), waits) == (limit, [])
        one.page("Tart")
    assert waits == [60]


def test_the_user_agent_holds_the_contact_as_text(wiki, monkeypatch):
    monkeypatch.setenv("WEEBILL_CONTACT", "Zoë (zoe@example.org)\r\nX-Extra: 1")
    read_anew(wiki)
    headers = wiki.requests[-1].headers
    assert " (Zo%C3%AB %28zoe@example.org%29 X-Extra: 1) httpx/" in headers["user-agent"]
    assert "x-extra" not in headers


def test_closing_ends_a_wait():
    limit, closed = rate_limit.RateLimiter(1, 3600, "a test"), threading.Event()
    with limit.turn(closed):
        threading.Timer(0.01, closed.set).start()
    with pytest.raises(OutageError, match="closed"), limit.turn(closed):
        pass


def test_a_login_goes_only_to_its_own_host(wiki, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with (
        FakeWiki(login="ada:s3cret") as private,
        open_wikipedia(private.url.replace("//", "//ada:s3cret@") + "/?token=s3cret") as source,
    ):
        assert source.page("Tart")
        private.faults.append(Reply("", 302, {"Location": f"{wiki.url}/w/api.php?titles=Tartu"}))
        assert source.page("Tartu")
        private.faults.append(Reply("s3cret", 400))
        with pytest.raises(OutageError) as outage:
            source.page("C")
    with pytest.raises(InputError) as refusal:
        open_wikipedia("ada:s3cret@wiki")
    assert source.name == private.url
    assert "authorization" not in wiki.requests[0].headers
    stored = [gzip.decompress(file.read_bytes()).decode() for file in tmp_path.rglob("*.gz")]
    stored += [file.read_text() for file in tmp_path.rglob("*.txt")]
    assert len(stored) == 4
    assert "s3cret" not in f"{stored} {caplog.text} {outage.value} {refusal.value}"


def test_a_run_can_be_repeated_offline_however_old(waits, monkeypatch, caplog):
    with FakeWiki() as server:
        first = read_anew(server)
    assert (read_anew(server), caplog.text) == (first, "")
    monkeypatch.setenv("WEEBILL_REPLY_DAYS", "1e-12")
    assert read_anew(server) == first
    assert waits == []
    assert caplog.text.count("Using stored replies") == 1
    with pytest.raises(OutageError, match="can't be reached"):
        read_anew(server, "Tartu")


@pytest.mark.parametrize(("days", "is_renewed"), [("", False), ("inf", False), ("1e-12", True), ("0", True)])
def test_an_old_reply_is_asked_for_again(wiki, monkeypatch, days, is_renewed):
    read_anew(wiki)
    wiki.pages["Tart"] = "Edited."
    monkeypatch.setenv("WEEBILL_REPLY_DAYS", days)
    assert (read_anew(wiki) == "Edited.") == is_renewed


@pytest.mark.parametrize("days", ["-1", "nan", "week"])
def test_a_bad_number_of_days_is_refused(wiki, monkeypatch, days):
    monkeypatch.setenv("WEEBILL_REPLY_DAYS", days)
    with pytest.raises(InputError, match="WEEBILL_REPLY_DAYS"):
        open_wikipedia(wiki.url)


def test_damaged_replies_and_those_of_another_format_are_asked_for_again(wiki, tmp_path, monkeypatch):
    read_anew(wiki)
    for file in tmp_path.rglob("*.gz"):
        file.write_bytes(file.read_bytes()[:30])
    wiki.pages["Tart"] = "Edited."
    assert read_anew(wiki) == "Edited."
    monkeypatch.setattr(replies, "FORMAT", 1000)
    wiki.pages["Tart"] = "Edited again."
    assert read_anew(wiki) == "Edited again."


def test_a_cache_that_cannot_be_written_costs_only_a_warning(wiki, tmp_path, caplog):
    (tmp_path / "cache").write_text("in the way")
    assert read_anew(wiki).startswith("A tart")
    assert caplog.text.count("can't be stored") == 1


def test_replies_are_private_and_can_be_listed_and_cleared(wiki, tmp_path):
    read_anew(wiki)
    (listed,) = json.loads(weebill("cache", "list", "--json").stdout)
    assert (listed["kind"], listed["sources"]) == ("replies", [wiki.url])
    assert os.name == "nt" or (tmp_path / "cache" / "replies").stat().st_mode & 0o077 == 0
    assert wiki.url in weebill("cache", "clear", "replies").stdout
    assert not list(tmp_path.rglob("*.gz"))
