import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fake_services import FakeServer, FakeWiki, Reply

from weebill import InputError, OutageError
from weebill.search.online import open_wikipedia
from weebill.search.source import Source

SHARED = os.environ.get("WEEBILL_SHARED")
KINDS = {"wikipedia": {}, "bare": {"cirrus": False, "extracts": False, "api": "/api.php"}}


@pytest.fixture(params=KINDS)
def any_wiki(request, waits):
    with FakeWiki(**KINDS[request.param]) as server, open_wikipedia(server.url) as source:
        yield source


def searches(wiki):
    return [request.query["gsrsearch"] for request in wiki.requests if "gsrsearch" in request.query]


def test_a_page_opens_by_its_title_a_redirect_or_another_case_and_never_by_likeness(any_wiki):
    opened = {
        "Tartu": "Tartu",
        "tart": "Tart",
        "Dorpat": "Tartu",
        "MIRJAM oja": "Mirjam Oja",
        "DORPAT": "Tartu",
        " Kestrel_Telescope\n": "Kestrel Telescope",
        "AT&T": "AT&T",
    }
    assert {title: any_wiki.page(title)[0].title for title in opened} == opened
    for title in ("Tartuu", "C#", "Tartu|Tart", "\x1fTartu\x1fTart", "Talk:Tartu", "", "x" * 400, "\ud800"):
        assert any_wiki.page(title) == []


def test_a_page_has_its_sections_and_infobox_without_references(any_wiki):
    passages = any_wiki.page("Tartu")
    assert [(each.location, each.heading, each.text) for each in passages] == [
        ("Tartu", None, "Tartu is the second largest city of Estonia. It lies on the Emajõgi river."),
        (
            "Tartu § History",
            "History",
            "The city was first mentioned in 1030. A fire destroyed its centre in 1775.",
        ),
        ("Tartu § infobox", None, "Name: Tartu\nMayor: Liis Kask"),
    ]
    assert passages[0].cite("Tartu").url == f"{any_wiki.name}/wiki/Tartu"
    assert any_wiki.page("Tartu", 1) == passages[:1]
    assert any_wiki.page("AT&T")[0].text.endswith("Files sit in C:\\xdata today.")


def test_a_disambiguation_page_lists_titles_that_open(wiki):
    with open_wikipedia(wiki.url) as source:
        (choices,) = source.page("Mercury")
        assert choices.text == "Mercury may refer to:\n\n- Mercury (planet)\n- Mercury (element), a metal"
        assert [each.query["titles"] for each in wiki.requests if "meta" not in each.query] == ["Mercury"]
        assert {hit.title for hit in source.search("mercury", 9)} == {"Mercury (planet)", "Mercury (element)"}


@pytest.mark.parametrize(
    ("question", "location"),
    [
        ("Where was the person who built the Kestrel Telescope born?", "Kestrel Telescope"),
        ("In which year did a great fire destroy the centre of Tartu?", "Tartu § History"),
        ("who is currently the mayor of tartu", "Tartu § infobox"),
        ("What is C#?", "C Sharp"),
        ("What does AT&T's business sell?", "AT&T"),
        ("Tell me about Dorpat", "Tartu"),
    ],
)
def test_a_whole_question_finds_the_passage(any_wiki, question, location):
    assert any_wiki.search(question, 3)[0].location == location


def test_a_passage_keeps_its_id_whichever_way_it_is_found(any_wiki):
    hits = any_wiki.search("Tartu", 9)
    assert hits[0].id == any_wiki.page("Tartu")[0].id
    assert len({hit.id for hit in hits}) == len(hits) > 1


def test_nothing_found_is_no_error(any_wiki):
    assert any_wiki.search("xylophone quagga", 3) == any_wiki.search('"*" ?', 3) == []


def test_a_search_takes_one_request_and_repeating_it_none(wiki, monkeypatch):
    monkeypatch.setenv("WEEBILL_REPLY_DAYS", "0")
    with open_wikipedia(f"{wiki.url}/w/api.php") as source:
        assert isinstance(source, Source)
        assert source.is_remote
        rarity = source.rarity(["", "kestrel", "citi", "the"])
        assert rarity[""] > rarity["kestrel"] > rarity["citi"] > rarity["the"] > 0
        assert wiki.requests == []
        for limit in (6, 3):
            source.search("Who first designed the Kestrel Telescope?", limit)
    assert [request.query.get("meta") for request in wiki.requests] == ["siteinfo", None]
    assert searches(wiki) == ["first OR designed OR Kestrel OR Telescope"]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("insource:/a.*/ Tartu", "insource Tartu"),
        ('-Tartu !tart "river~2', "Tartu OR tart OR river OR 2"),
        ("tart* NOT riv?r", "tart OR not OR riv OR r"),
        ("Tartu && || “Estonia”", "Tartu Estonia"),
        ("C++ U.S. 1,000", "C++ U.S 1,000"),
        ("भारत की", "भारत की"),
    ],
)
def test_search_syntax_in_a_query_is_only_text(wiki, text, sent):
    with open_wikipedia(wiki.url) as source:
        source.search(text, 3)
    assert searches(wiki)[0] == sent


def test_a_very_long_query_keeps_its_names(wiki):
    filler = " ".join(f"extraordinarily{'x' * n}" for n in range(60))
    with open_wikipedia(wiki.url) as source:
        assert source.search(f"{filler} Viljandi", 1)[0].title == "Mirjam Oja"


@pytest.mark.parametrize(
    ("api", "given"),
    [
        ("/w/api.php", "/wiki/Main_Page"),
        ("/api.php", "/title/Main_page"),
        ("/wiki/api.php", "/wiki/"),
        ("/team/api.php", "/team/index.php?title=Main_Page"),
        ("/odd/place/api.php", "/odd/place/api.php?action=help"),
    ],
)
def test_the_api_is_found_from_any_address_of_the_wiki(waits, api, given):
    with FakeWiki(api=api) as server, open_wikipedia(server.url + given) as source:
        assert source.page("Tart")


def test_a_site_that_is_no_wiki_says_so(waits):
    with (
        FakeServer(lambda request: Reply("<html>Hello</html>")) as server,
        open_wikipedia(server.url) as source,
        pytest.raises(OutageError, match="No MediaWiki API answers"),
    ):
        source.page("Tart")


def test_a_wiki_is_chosen_by_language_or_by_the_environment(waits, monkeypatch):
    assert open_wikipedia(True).name == "https://en.wikipedia.org"
    assert open_wikipedia("zh-yue").name == "https://zh-yue.wikipedia.org"
    monkeypatch.setenv("WEEBILL_WIKIPEDIA", "DE ")
    assert open_wikipedia(True).name == "https://de.wikipedia.org"


@pytest.mark.parametrize(
    "where", ["", "german", "wiki.example", "ftp://x", "http://", "http://a..b", False, 3]
)
def test_anything_else_is_refused(waits, where):
    with pytest.raises(InputError, match="language code"):
        open_wikipedia(where)


def test_threads_share_a_wiki(wiki):
    titles = ["Tartu", "Tart", "AT&T", "C", "Mercury", "Mirjam Oja"] * 2
    with open_wikipedia(f"{wiki.url}/w/api.php") as source, ThreadPoolExecutor(6) as pool:
        assert [page[0].title for page in pool.map(source.page, titles)] == titles
    assert sum("meta" in request.query for request in wiki.requests) == 1


@pytest.mark.skipif(not SHARED, reason="needs the recorded replies")
def test_recorded_replies_of_real_wikis_are_understood(waits):
    sites = json.loads(
        gzip.decompress(Path(SHARED, "data/wiki/pymediawiki_mock_requests.json.gz").read_bytes())
    )

    def replaying(site):
        recorded = [(dict(json.loads(asked)), reply) for asked, reply in sites[site].items()]

        def find(**wanted):
            return next((reply for asked, reply in recorded if wanted.items() <= asked.items()), None)

        def answer(request):
            if "meta" in request.query:
                return Reply(find(siprop="extensions|general"))
            title = request.query["titles"]
            # They were recorded one kind of property at a time.
            reply = find(titles=title, prop="info|pageprops") or find(gscoord="-9999999999.999|0.0")
            for number, page in reply.get("query", {}).get("pages", {}).items():
                page |= find(titles=page["title"], prop="extracts|revisions")["query"]["pages"][number]
            return Reply(reply)

        return FakeServer(answer)

    with replaying("http://en.wikipedia.org/w/api.php") as server, open_wikipedia(server.url) as source:
        area = source.page("area")
        with pytest.raises(OutageError, match="Invalid coordinate"):
            source.page("Anything else")
    assert (area[0].title, area[0].url) == ("Area", "https://en.wikipedia.org/wiki/Area")
    text = "\n".join(each.text for each in area)
    assert "the Cartesian coordinates (x_{i},y_{i}) (i=0, 1," in text
    assert "displaystyle" not in text
    assert "Area formulas > Polygon formulas" in {each.heading for each in area}

    with replaying("http://awoiaf.westeros.org/api.php") as server, open_wikipedia(server.url) as source:
        assert source.page("arya")[0].text.startswith("Arya Stark is the third child")
