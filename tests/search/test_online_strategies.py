"""Agents over online sources, and over several sources at once."""

import pytest
from common import HANDBOOK, play
from fake_services import Reply

from weebill import OutageError
from weebill.search.index import DocumentIndex
from weebill.search.merged import MergedSource
from weebill.search.online import open_web, open_wikipedia

TWO_HOPS = "Where was the designer of the Kestrel Telescope born?"


@pytest.fixture(params=["wikipedia", "web"])
def online(request, wiki, engine):
    """The server, and the argument that names it."""
    server = wiki if request.param == "wikipedia" else engine
    return server, {request.param: server.url}


def observations(actions, **sources):
    episode, _ = play([*actions, "finish[x]"], strategy="act", **sources)
    return [step.observation for step in episode.steps[:-1]]


@pytest.mark.parametrize("strategy", ["guided", "rag"])
def test_an_answer_is_cited_with_its_url(online, strategy):
    server, source = online
    episode, model = play(["finish[Viljandi]"], TWO_HOPS, strategy=strategy, **source)
    assert "born in Viljandi" in str(model.prompts[-1])
    assert episode.citations[0].quote == "She was born in Viljandi."
    assert episode.citations[0].url.endswith(("/wiki/Mirjam_Oja", "/oja"))
    assert len(server.requests) <= 8


@pytest.mark.parametrize("strategy", ["guided", "rag", "act"])
def test_an_outage_ends_the_episode_as_an_error(online, strategy):
    server, source = online
    server.faults += [Reply("Forbidden", 403)] * 9
    episode, _ = play(["search[Tartu]", "finish[Tartu]"], TWO_HOPS, strategy=strategy, **source)
    assert (episode.end, episode.answer) == ("error", None)
    assert "403" in episode.error


def test_react_opens_pages_lists_choices_and_suggests_titles(wiki):
    actions = ["search[Dorpat]", "lookup[mayor]", "search[Mercury]", "search[Oja the astronomer]"]
    opening, found, choices, missed = observations(actions, wikipedia=wiki.url)
    assert opening.startswith("Tartu is the second largest city")
    assert found == "(Result 1 / 1) Mayor: Liis Kask"
    assert choices == "Mercury may refer to: - Mercury (planet) - Mercury (element), a metal"
    assert missed == "No page is called Oja the astronomer. Similar: ['Mirjam Oja']"


def test_react_reads_web_results_as_a_page(engine):
    actions = ["search[Kestrel Mirjam]", "lookup[born]", "lookup[died]", "search[xylophone]"]
    assert observations(actions, web=engine.url) == [
        "The Kestrel Telescope: The Kestrel Telescope was designed by Mirjam Oja. It opened in 1998.\n"
        "Mirjam Oja: Mirjam Oja is an astronomer. She was born in Viljandi.",
        "(Result 1 / 1) She was born in Viljandi.",
        "No more results in the search results.",
        "No page is called xylophone. Similar: []",
    ]


def test_web_results_do_not_hide_similar_documents(engine, folder):
    docs = folder({"notes.md": "# Kestrel notes\n\nThe Kestrel dome leaks."})
    (observation,) = observations(["search[Kestrel]"], docs=docs, web=engine.url, share_words=True)
    assert observation.startswith("No page is called Kestrel. Similar: ['Kestrel notes']\nThe Kestrel Tel")


def test_merged_sources_rank_by_fit_and_fail_together(wiki, engine):
    with (
        DocumentIndex.open([HANDBOOK]) as docs,
        open_wikipedia(wiki.url) as pages,
        open_web(engine.url) as web,
    ):
        merged = MergedSource([docs, pages, web])
        assert merged.is_remote
        assert not MergedSource([docs, docs]).is_remote
        best = {
            "Which group maintains the Kestrel?": "instruments.md",
            "When did a fire destroy the centre of Tartu?": wiki.url.removeprefix("http://"),
            "Who sells phones in shops?": "phones.example",
        }
        assert {question: merged.search(question, 3)[0].source for question in best} == best
        assert merged.page("leave.md") == docs.page("leave.md") != []
        assert merged.page("Dorpat", 1) == pages.page("Tartu", 1)
        engine.faults.append(Reply("", 403))
        with pytest.raises(OutageError):
            merged.search("parental leave", 3)
