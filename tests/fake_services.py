"""A wiki and a web search on the loopback address, for tests of online sources.

    with FakeWiki() as wiki, FakeSearch() as search:
        Agent(model, wikipedia=wiki.url, web=search.url)

Each lists its `requests`, and answers first with any replies that are put in its `faults`.
"""

import json
import re
import threading
from base64 import b64encode
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

WIKI_PAGES = {
    "Tartu": """{{Infobox settlement
| name = Tartu
| image = Tartu.jpg
| mayor = [[Liis Kask]]
}}
'''Tartu''' is the second largest city of [[Estonia]]. It lies on the [[Emajõgi]] river.

== History ==
The city was first mentioned in 1030.<ref>A chronicle.</ref> A fire destroyed its centre in 1775.

== References ==
A list of books.""",
    "Tart": "A '''tart''' is a baked dish with an open top.",
    "Dorpat": "#REDIRECT [[Tartu]]",
    "Kestrel Telescope": "The '''Kestrel Telescope''' is an instrument that was designed by [[Mirjam Oja]].",
    "Mirjam Oja": "'''Mirjam Oja''' is an Estonian astronomer. She was born in [[Viljandi]].",
    "Mercury": "'''Mercury''' may refer to:\n* [[Mercury (planet)|the planet]]\n"
    "* [[Mercury (element)]], a metal\n{{disambiguation}}",
    "Mercury (planet)": "'''Mercury''' is the planet nearest to the Sun.",
    "Mercury (element)": "'''Mercury''' is a metal that is liquid at room temperature.",
    "AT&T": "'''AT&T''' sells telephone services. Files sit in C:\\xdata today.",
    "C": "'''C''' is the third letter of the alphabet.",
    "C Sharp": "'''C#''' is a programming language.",
    "Talk:Tartu": "Is Tartu really that old?",
}
WEB_PAGES = [
    {
        "url": "https://observatory.example/kestrel",
        "title": "The <b>Kestrel</b> Telescope",
        "content": "The <strong>Kestrel</strong> Telescope was designed by Mirjam Oja. It opened in 1998.",
    },
    {
        "url": "https://people.example/oja",
        "title": "Mirjam Oja",
        "content": "Mirjam Oja is an astronomer. She was born in Viljandi.",
    },
    {"url": "https://phones.example/", "title": "AT&amp;T", "content": "AT&amp;T&#x27;s shops sell phones."},
]


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    """By their names in lower case."""


@dataclass
class Reply:
    """A body that isn't text is sent as JSON. A status of None never answers."""

    body: object = ""
    status: int | None = 200
    headers: dict = field(default_factory=dict)


class FakeServer:
    def __init__(self, answer=None, login=None):
        """`answer` makes a Reply of a Request. `login` is the `user:password` that it insists on."""
        self.requests, self.faults = [], []
        self._answer, self._login = answer or self.answer, login
        self._stopped = threading.Event()
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                fake._serve(self)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _serve(self, handler):
        url = urlsplit(handler.path)
        headers = {name.lower(): value for name, value in handler.headers.items()}
        request = Request(url.path, dict(parse_qsl(url.query, keep_blank_values=True)), headers)
        self.requests.append(request)
        if (
            self._login
            and headers.get("authorization") != f"Basic {b64encode(self._login.encode()).decode()}"
        ):
            reply = Reply("Log in.", 401)
        else:
            reply = self.faults.pop(0) if self.faults else self._answer(request)
        if reply.status is None:
            self._stopped.wait()
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        handler.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(body)


class FakeWiki(FakeServer):
    """Like the real thing, its search wants every word, and it warns of what it doesn't know."""

    def __init__(self, pages=WIKI_PAGES, *, cirrus=True, extracts=True, api="/w/api.php", login=None):
        """`pages` is wikitext by title. `cirrus` and `extracts` are the extensions that Wikipedia has."""
        self.pages, self._cirrus, self._extracts, self._api = dict(pages), cirrus, extracts, api
        super().__init__(login=login)

    def answer(self, request):
        asked = request.query
        if request.path != self._api:
            return Reply("<html>Not found</html>", 404)
        if not request.headers.get("user-agent", "").startswith("weebill/"):
            return Reply("Please set a user-agent.", 403)
        if len(asked.get("srsearch", asked.get("gsrsearch", ""))) > 300:
            return Reply({"error": {"code": "request_too_long", "info": "Search request is too long."}})
        query = {}
        if asked.get("meta") == "siteinfo":
            query = {
                "general": {"sitename": "Fake"},
                "namespaces": {"0": {"id": 0, "*": "", "content": ""}, "14": {"id": 14, "*": "Kategooria"}},
                "extensions": [{"name": "CirrusSearch"}] if self._cirrus else [],
            }
        if asked.get("list") == "search":
            query["search"] = [{"ns": 0, "title": title} for title in self._search(asked, "sr")]
        titles = self._search(asked, "gsr") if "generator" in asked else asked.get("titles", "").split("|")
        if any(titles):
            # By page id, not by rank.
            pages = [self._page(title, rank, asked) for rank, title in enumerate(titles, 1)]
            query["pages"] = dict(sorted((str(page.get("pageid", -1)), page) for page in pages))
        reply = {"batchcomplete": "", **({"query": query} if query else {})}
        if "extracts" in asked.get("prop", "") and not self._extracts:
            reply["warnings"] = {"query": {"*": 'Unrecognized value for parameter "prop": extracts'}}
        return Reply(reply)

    def _target(self, title):
        redirect = re.match(r"#REDIRECT \[\[(.*)\]\]", self.pages.get(title, ""))
        return redirect[1] if redirect else None

    def _page(self, title, rank, asked):
        title = title.partition("#")[0].replace("_", " ").strip()
        title = title[:1].upper() + title[1:]
        title = ("redirects" in asked and self._target(title)) or title
        page = {"ns": int(title.startswith("Talk:")), "title": title}
        if title not in self.pages:
            return {**page, "missing": ""}
        text = self.pages[title]
        page["pageid"] = list(self.pages).index(title) + 1
        page["fullurl"] = f"{self.url}/wiki/{quote(title.replace(' ', '_'), safe='()')}"
        page["revisions"] = [{"slots": {"main": {"*": text}}}]
        if "generator" in asked:
            page["index"] = rank
        if "{{disambiguation}}" in text:
            page["pageprops"] = {"disambiguation": ""}
        if self._extracts:
            plain = re.sub(
                r"(?s)\{\{.*?\}\}|<ref>.*?</ref>|\[\[(?:[^\]|]*\|)?|\]\]|'''|\* ", "", text
            ).strip()
            page["extract"] = plain.partition("\n==")[0] if "exintro" in asked else plain
        return page

    def _search(self, asked, prefix):
        search = asked[f"{prefix}search"]
        if asked.get(f"{prefix}what") == "nearmatch":
            return [title for title in self.pages if title.lower() == search.lower()][:1]
        choices = [_words(each) for each in (search.split(" OR ") if self._cirrus else [search])]
        scores = {
            title: sum((each <= _words(f"{title} {text}")) + (each <= _words(title)) for each in choices)
            for title, text in self.pages.items()
            if not self._target(title) and not title.startswith("Talk:")
        }
        found = [title for title, score in scores.items() if score]
        ranked = sorted(found, key=lambda title: -scores[title]) if self._cirrus else found
        return ranked[: int(asked.get(f"{prefix}limit", 10))]


class FakeSearch(FakeServer):
    """SearXNG at `url`, and Brave at `brave_url`."""

    KEY = "BSA-not-a-real-key"

    def __init__(self, pages=WEB_PAGES, *, login=None):
        self.pages = list(pages)
        super().__init__(login=login)
        self.brave_url = f"{self.url}/res/v1/web/search"

    def answer(self, request):
        query = request.query.get("q", "")
        wanted = {word for word in _words(query) if len(word) > 3 or word.isdigit() or "&" in word}
        shared = [len(wanted & _words(each["content"].replace("&amp;", "&"))) for each in self.pages]
        found = [self.pages[n] for n in sorted(range(len(shared)), key=lambda n: -shared[n]) if shared[n]]
        if request.path == "/search":
            if re.search(r"(?:^|\s)!!", query):
                return Reply("", 302, {"Location": "/elsewhere"})
            if request.query.get("format") != "json":
                return Reply("<html>Results</html>")
            return Reply({"query": query, "results": found, "infoboxes": [], "unresponsive_engines": []})
        if request.path != "/res/v1/web/search":
            return Reply("<html>Not found</html>", 404)
        if (key := request.headers.get("x-subscription-token")) != self.KEY:
            return Reply({"type": "ErrorResponse", "error": {"detail": f"{key} is invalid"}}, 422)
        if not query or len(query) > 400 or len(query.split()) > 50:
            return Reply({"type": "ErrorResponse", "error": {"code": "VALIDATION"}}, 422)
        results = [{"url": e["url"], "title": e["title"], "description": e["content"]} for e in found]
        web = {"web": {"results": results}} if results else {}
        return Reply({"type": "search", "query": {"original": query}, **web})


def _words(text):
    return set(re.findall(r"\w+(?:&\w+|#)?", text.lower()))
