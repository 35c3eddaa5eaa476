"""Search by meaning and reranking, with the real encoders."""

import json
import logging

import numpy as np
import pytest
from common import play, weebill

from weebill import InputError, OutageError
from weebill.models.encoders import DEFAULT_EMBEDDER, Embedder
from weebill.search import hybrid
from weebill.search.hybrid import HybridSource
from weebill.search.index import DocumentIndex
from weebill.search.storage import VECTORS_FILE

pytestmark = pytest.mark.model

FILES = {
    "leave.md": "Staff get 25 days of annual leave.",
    "parking.md": "Cars are parked behind the canteen.",
    "pay.md": "Salaries arrive on the last Friday.",
}
PARAPHRASE = "How much vacation do employees have?"


class Counting(Embedder):
    def __init__(self):
        super().__init__()
        self.texts = []

    def __call__(self, texts):
        self.texts += texts
        return super().__call__(texts)


class Unreachable(Embedder):
    def __call__(self, texts):
        raise OutageError("The hub is down.")


def opened(docs, embed=None, insists=True):
    return HybridSource(DocumentIndex.open([docs]), embed or Embedder(), insists)


def test_a_question_with_no_word_of_its_answer_is_answered_and_cited(folder):
    docs = folder(FILES)
    episode, model = play(["Answer: 25 days"], PARAPHRASE, docs=docs)
    assert FILES["leave.md"] in model.prompts[0]
    assert [each.quote for each in episode.citations] == [FILES["leave.md"]]
    assert play([], PARAPHRASE, docs=docs, embed=False)[0].end == "not_found"


def test_a_paraphrase_is_answered_when_a_stray_word_also_matches_its_answer(folder):
    episode, _ = play(["Answer: 25 days"], "How much vacation do I get?", docs=folder(FILES))
    assert episode.answer == "25 days"


def test_a_question_on_another_subject_is_still_not_found(folder):
    assert play([], "Which volcano erupted most violently?", docs=folder(FILES))[0].end == "not_found"


def test_nothing_is_embedded_while_the_words_are_enough(folder):
    source = opened(folder(FILES), embed := Counting())
    assert source.search("annual leave", 1)[0].source == "leave.md"
    assert embed.texts == []


def test_only_changed_text_is_embedded_again_and_deleted_text_is_forgotten(folder):
    docs = folder(FILES)
    opened(docs).prepare()
    source = opened(docs, embed := Counting())
    source.prepare()
    (docs / "leave.md").unlink()
    folder({"pay.md": "Each worker may take five weeks of holiday."})
    source.by_keywords.refresh()
    assert [hit.source for hit in source.search(PARAPHRASE, 1)] == ["pay.md"]
    assert embed.texts == ["pay: Each worker may take five weeks of holiday.", PARAPHRASE]
    assert len(np.load(source.by_keywords.folder / VECTORS_FILE)["vectors"]) == 2


@pytest.mark.parametrize("kept", [0, 300])
def test_damaged_vectors_are_made_again(folder, kept):
    (source := opened(docs := folder(FILES))).prepare()
    file = source.by_keywords.folder / VECTORS_FILE
    file.write_bytes(file.read_bytes()[:kept])
    assert opened(docs).search(PARAPHRASE, 1)[0].source == "leave.md"


def test_without_the_embedder_keywords_serve_with_one_warning_unless_it_was_asked_for(folder, caplog):
    source = opened(docs := folder(FILES), Unreachable(), insists=False)
    with caplog.at_level(logging.WARNING, "weebill"):
        hits = [source.search("canteen menu prices", 1)[0].source for _ in range(2)]
    assert hits == ["parking.md"] * 2
    assert caplog.messages == ["Searching by keywords alone. The hub is down."]
    with pytest.raises(OutageError):
        opened(docs, Unreachable()).search(PARAPHRASE, 1)


def test_a_large_collection_is_embedded_only_on_request_and_a_huge_one_is_refused(folder, monkeypatch):
    docs = folder(FILES)
    monkeypatch.setattr(hybrid, "UNASKED_CHARACTERS", 50)
    assert opened(docs, insists=False).search(PARAPHRASE, 1) == []
    assert opened(docs).search(PARAPHRASE, 1)[0].source == "leave.md"
    monkeypatch.setattr(hybrid, "MOST_PASSAGES", 2)
    with pytest.raises(InputError, match="At most 2"):
        opened(docs).prepare()


def test_a_folder_that_holds_no_encoder_is_named(folder, monkeypatch):
    monkeypatch.setenv("WEEBILL_EMBEDDER", str(docs := folder(FILES)))
    with pytest.raises(InputError, match="no BERT model"):
        opened(docs).prepare()
    assert opened(docs, insists=False).search("canteen menu prices", 1)[0].source == "parking.md"


@pytest.mark.parametrize("strategy", ["guided", "rag"])
def test_the_reranker_prefers_an_answer_to_an_echo_of_the_question(folder, strategy):
    docs = folder(
        {"a.md": "Nobody asked who designed the bridge.", "b.md": "The bridge was designed by Ada Norcross."}
    )

    def first_shown(rerank):
        options = {"docs": docs, "strategy": strategy, "embed": False, "rerank": rerank}
        episode, _ = play(["Answer: many"], "Who designed the bridge?", **options)
        return episode.steps[0].evidence[0].source

    assert (first_shown(False), first_shown(True)) == ("a.md", "b.md")


def test_index_embeds_ahead_of_time_and_the_cache_lists_the_embedder(folder):
    docs = folder({f"{number}.md": "Text." for number in range(40)})
    vectors = DocumentIndex([docs]).folder / VECTORS_FILE
    assert weebill("index", docs, "--no-embed").returncode == 0
    assert not vectors.exists()
    assert weebill("index", docs).returncode == 0
    assert vectors.exists()
    assert [DEFAULT_EMBEDDER] in [
        each["sources"] for each in json.loads(weebill("cache", "list", "--json").stdout)
    ]
