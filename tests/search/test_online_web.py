import gzip
import logging
from types import SimpleNamespace

import pytest
from fake_services import FakeSearch, Reply

from weebill import InputError, OutageError
from weebill.search import online
from weebill.search.online import open_web


@pytest.fixture(params=["searxng", "brave"])
def web(request, engine, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", f"{engine.KEY}\n")
    with open_web(engine.url if request.param == "searxng" else "brave") as source:
        yield source


def test_snippets_become_passages_of_plain_text(web):
    first, second = web.search("Who designed the Kestrel Telescope, Mirjam?", 5)
    assert (first.title, first.text, first.source, first.url) == (
        "The Kestrel Telescope",
        "The Kestrel Telescope was designed by Mirjam Oja. It opened in 1998.",
        "observatory.example",
        "https://observatory.example/kestrel",
    )
    assert first.score > second.score > 0
    assert [hit.text for hit in web.search("AT&T", 5)] == ["AT&T's shops sell phones."]
    assert web.search("xylophone", 5) == web.search("?!", 5) == web.page("Mirjam Oja") == []


def test_odd_results_are_mended_or_left_out(web, engine):
    engine.pages = [
        {"url": "javascript:alert(1)", "title": "Script", "content": "vector"},
        {"url": "https://a.example/", "title": None, "content": "A vector<int> if a<b<br>or c>d\0\ud800"},
        {"url": "https://b.example/", "title": "Long", "content": "vector " * 999},
        {"url": "https://c.example/", "title": "Copy", "content": "vector " * 999},
    ]
    odd, long = web.search("vector", 9)
    assert (odd.title, odd.text) == ("a.example", "A vector<int> if a<b or c>d\ufffd")
    assert len(long.text) <= 1200


def test_a_query_is_only_words_and_fits_the_limits(web, engine):
    web.search('!!g :fr <3 !images site:example.org -"Oja" OR AT&T\'s C#', 3)
    assert engine.requests[-1].query["q"] == "g fr 3 images site example.org Oja or AT&T's C#"
    for filler in ("of a " * 200, "extraordinarily " * 40, "x" * 900):
        assert web.search(f"{filler} Viljandi", 3)[0].title == "Mirjam Oja"
        sent = engine.requests[-1].query["q"]
        assert len(sent) <= 400
        assert len(sent.split()) <= 50


@pytest.mark.parametrize(
    "fault",
    [Reply("No", 403), Reply("<html>Are you human?</html>"), Reply({"error": "x"}), Reply({"type": "Error"})],
)
def test_an_outage_is_never_no_results(web, engine, fault):
    engine.faults.append(fault)
    with pytest.raises(OutageError):
        web.search("Kestrel", 3)
    assert web.search("Kestrel", 3)


def test_searxng_says_why_it_found_nothing(engine):
    failed = {"results": [], "unresponsive_engines": [["duckduckgo", "CAPTCHA"]]}
    box = {"infobox": "Tartu", "id": "https://wiki.example/Tartu", "content": "A city."}
    engine.faults += [Reply("", 403), *[Reply(failed)] * 3, Reply({**failed, "infoboxes": [box]})]
    with open_web(f"{engine.url}/search?q=%s") as source:
        for reason in (r"search\.formats", "duckduckgo.*CAPTCHA"):
            with pytest.raises(OutageError, match=reason):
                source.search("Tartu", 3)
        assert [(hit.title, hit.url) for hit in source.search("Tartu", 3)] == [("Tartu", box["id"])]
    assert {request.path for request in engine.requests} == {"/search"}


def test_brave_waits_for_the_next_second_but_not_for_the_next_month(engine, waits, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", engine.KEY)
    resets = {"X-RateLimit-Reset": "2, 1419704", "X-RateLimit-Limit": "1, 2000"}
    with open_web("brave") as source:
        engine.faults.append(Reply({}, 429, {**resets, "X-RateLimit-Remaining": "0, 900"}))
        assert source.search("Kestrel", 3)
        unlimited = {"X-RateLimit-Limit": "50, 0", "X-RateLimit-Remaining": "0, 0"}
        engine.faults.append(Reply({}, 429, resets | unlimited))
        assert source.search("Mirjam", 3)
        engine.faults.append(Reply({}, 429, {**resets, "X-RateLimit-Remaining": "1, 0"}))
        with pytest.raises(OutageError, match="1,419,704 s"):
            source.search("Viljandi", 3)
    assert waits == [2, 2]


def test_a_key_goes_nowhere_but_to_brave(engine, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("BRAVE_API_KEY", "wrong-s3cret")
    with FakeSearch() as elsewhere, open_web("brave") as source, open_web(elsewhere.url) as searxng:
        with pytest.raises(OutageError, match="Check BRAVE_API_KEY") as wrong:
            source.search("Kestrel", 3)
        engine.faults.append(Reply("", 302, {"Location": elsewhere.brave_url}))
        with pytest.raises(OutageError, match="302") as moved:
            source.search("Kestrel", 3)
        searxng.search("Kestrel", 3)
    monkeypatch.setenv("BRAVE_API_KEY", "s3cret\nkey")
    with pytest.raises(InputError) as malformed:
        open_web("brave")
    told = (wrong.value, moved.value, malformed.value, caplog.text, source.name, elsewhere.requests)
    assert "s3cret" not in str(told)


@pytest.mark.parametrize(("allowed", "files"), [("", 0), ("1", 1)])
def test_braves_results_are_stored_only_if_the_user_may(engine, monkeypatch, tmp_path, allowed, files):
    monkeypatch.setenv("BRAVE_API_KEY", engine.KEY)
    monkeypatch.setenv("WEEBILL_STORE_BRAVE", allowed)
    with open_web("brave") as source:
        assert source.search("Kestrel", 1) == source.search("Kestrel", 3)
    stored = [gzip.decompress(file.read_bytes()).decode() for file in tmp_path.rglob("*.gz")]
    assert (len(engine.requests), len(stored)) == (1, files)
    assert engine.KEY not in str(stored)


def test_the_environment_chooses_the_engine(engine, monkeypatch):
    monkeypatch.setattr(online, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"SEARXNG_URL or BRAVE_API_KEY.*weebill\[web\]"):
        open_web(True)
    with pytest.raises(InputError, match="BRAVE_API_KEY"):
        open_web("brave")
    with pytest.raises(InputError, match="not 'google'"):
        open_web("google")
    monkeypatch.setenv("BRAVE_API_KEY", engine.KEY)
    assert open_web(True).name == "brave"
    monkeypatch.setenv("SEARXNG_URL", engine.url.replace("//", "//ada:s3cret@") + "/")
    assert open_web(True).name == engine.url
    assert engine.requests == []


def test_ddgs_gives_results_and_its_silence_is_an_outage(waits, monkeypatch):
    primp = pytest.importorskip("primp")
    page = '<div class="body"><h2>Oja</h2><a href="https://people.example/oja">Born in Viljandi.</a></div>'
    is_refused = False

    class Network:
        """In place of the only HTTP client that ddgs has."""

        def __init__(self, **options):
            pass

        def headers_update(self, headers):
            pass

        def request(self, method, url, **options):
            status = 200 if "duckduckgo" in url and not is_refused else 429
            return SimpleNamespace(status_code=status, text=f"<html>{page}</html>", content=b"")

    monkeypatch.setattr(primp, "Client", Network)
    with open_web(True) as source:
        (hit,) = source.search("Mirjam Oja", 3)
        assert (source.name, hit.title, hit.text) == ("ddgs", "Oja", "Born in Viljandi.")
        is_refused = True
        with pytest.raises(OutageError, match="refusing"):
            source.search("Kestrel", 3)
