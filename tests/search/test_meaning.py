"""Search by meaning and reranking, with the real encoders."""

import json
from contextlib import closing

import pytest
from common import play, weebill

from weebill import InputError
from weebill.models.encoders import DEFAULT_EMBEDDER
from weebill.search.documents import Documents
from weebill.search.index import DocumentIndex
from weebill.search.windows import windows_of

pytestmark = pytest.mark.model

FILES = {
    "leave.md": "Staff get 25 days of annual leave.",
    "parking.md": "Cars are parked behind the canteen.",
    "pay.md": "Salaries arrive on the last Friday.",
}
PARAPHRASE = "How much vacation do employees have?"


def test_a_question_with_no_word_of_its_answer_is_answered_and_cited(folder):
    docs = folder(FILES)
    episode, model = play(["Answer: 25 days"], PARAPHRASE, docs=docs)
    assert FILES["leave.md"] in model.prompts[0]
    assert [each.quote for each in episode.citations] == [FILES["leave.md"]]
    assert play([], PARAPHRASE, docs=docs, embed=False)[0].end == "not_found"


def test_a_paraphrase_is_found_when_a_stray_word_also_matches_its_answer(folder):
    episode, _ = play(["Answer: 25 days"], "How much vacation do I get?", docs=folder(FILES), decline_above=1)
    assert [each.quote for each in episode.citations] == [FILES["leave.md"]]


def test_a_question_on_another_subject_is_still_not_found(folder):
    assert (
        play(["Answer: Etna"], "Which volcano erupted most violently?", docs=folder(FILES))[0].end
        == "not_found"
    )


def best(docs, question, **options):
    with closing(Documents([docs], **options)) as documents, documents.asking(question, lambda: 900):
        return documents.source.search(question, 1)[0]


def test_a_hit_says_which_of_its_sentences_are_closest(folder):
    filler = " ".join(f"Pump {number} is serviced in the spring." for number in range(22))
    hit = best(folder({"site.md": f"{filler} {FILES['leave.md']}"}), PARAPHRASE)
    assert hit.closest == windows_of(hit)[-1] != windows_of(hit)[0]


def test_a_slip_is_corrected_but_a_real_word_is_not(folder):
    docs = folder(FILES | {"sea.md": "Waves reach the Kestrel jetty."})
    assert best(docs, "When are wages due?").source == "pay.md"
    assert best(docs, "Kestral").source == "sea.md"


def test_a_question_finds_a_document_in_another_language(folder):
    docs = folder(
        {
            "a.md": "Die Mitarbeiter haben im Jahr 25 Tage Urlaub.",
            "b.md": "员工的汽车停在食堂后面。",
            "c.md": FILES["pay.md"],
        }
    )
    questions = {
        PARAPHRASE: "a.md",
        "Where can I park?": "b.md",
        "¿Cuándo se paga el sueldo cada mes?": "c.md",
    }
    assert {question: best(docs, question).source for question in questions} == questions
    assert best(docs, "When do we get our wages?").source == "c.md"


def test_a_folder_that_holds_no_encoder_is_named(folder, monkeypatch):
    monkeypatch.setenv("WEEBILL_EMBEDDER", str(docs := folder(FILES)))
    with pytest.raises(InputError, match="no BERT model"):
        Documents([docs], embed=True)
    assert best(docs, "canteen menu prices").source == "parking.md"


def test_the_reranker_prefers_an_answer_to_an_echo_of_the_question(folder):
    docs = folder(
        {"a.md": "Nobody asked who designed the bridge.", "b.md": "The bridge was designed by Ada Norcross."}
    )

    def first_shown(rerank):
        options = {"docs": docs, "strategy": "rag", "embed": False, "rerank": rerank}
        episode, _ = play(["Answer: many"], "Who designed the bridge?", **options)
        return episode.steps[0].evidence[0].source

    assert (first_shown(False), first_shown(True)) == ("a.md", "b.md")


def test_index_embeds_ahead_of_time_and_the_cache_lists_the_embedder(folder):
    docs = folder({f"{number}.md": "Text." for number in range(40)})
    vectors = DocumentIndex([docs]).storage.vectors
    assert weebill("index", docs, "--no-embed").returncode == 0
    assert not vectors.exists()
    assert weebill("index", docs).returncode == 0
    assert vectors.exists()
    assert [DEFAULT_EMBEDDER] in [
        each["sources"] for each in json.loads(weebill("cache", "list", "--json").stdout)
    ]
